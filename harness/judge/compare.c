/* The comparison of each element with its limit, and the error statistics of a whole output. */
#include "judge/compare.h"

#include <math.h>

#include "data/quantize.h"
#include "judge/conditioning.h"

/* Below this, a part is zero for any practical purpose, rather than ill-conditioned. */
#define FAINT_LIMIT 1e-3

float rb_pattern(const rb_dataset *data, size_t slot, size_t outer, size_t index) {
    const struct rb_part *part = rb_dataset_part(data, slot, outer);
    /* The slot is hashed in too, or one output could be copied to another that has the same
     * answer. */
    const uint32_t hash = (uint32_t)(index + slot * UINT32_C(40503)) * UINT32_C(2654435761);
    const double size = (0.5 + hash * 0x1p-32) * fmax(part->rms, RB_FAINTEST);
    float value = (float)(hash & 0x10000 ? -size : size);
    if (data->c.problem.dtype != RB_F32)
        rb_round_values(data->c.problem.dtype, &value, 1);
    return value;
}

void rb_pattern_vector(const rb_dataset *data, size_t slot, size_t vector, float *values) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    for (size_t unit = 0; unit < extent.width; unit++)
        values[unit] = rb_pattern(data, slot, vector / extent.batch, vector * extent.width + unit);
}

/* The steps or states from `first` to before `end` of one output. */
struct span {
    const rb_dataset *data;
    size_t slot, first, end;
    const double *expected;
    const float *actual;
    bool accumulated;
    bool empty_rows_zero; /* Of these values, whatever the data set expects. */
};

/* `rms_error` may be NULL. */
static struct rb_judgement compare(const struct span *span, double part_limit, double *rms_error) {
    double squares = 0, live = 0;
    const rb_dataset *data = span->data;
    const struct rb_extent extent = rb_dataset_extent(data, span->slot);
    struct rb_judgement found = {.elements =
                                     (span->end - span->first) * extent.batch * extent.width};
    for (size_t vector = span->first * extent.batch; vector < span->end * extent.batch; vector++) {
        const size_t outer = vector / extent.batch, row = vector % extent.batch;
        if (rb_dataset_is_spoilt(data, span->slot, row))
            continue;
        const double *right = span->expected + rb_dataset_offset(data, extent, outer, row);
        /* Padding is not computed, so it has no rounding to allow for. */
        const bool padding = rb_dataset_is_padding(data, span->slot, outer, data->row_of[row]);
        const bool zeroed = span->empty_rows_zero && data->lengths[data->row_of[row]] == 0;
        const double limit = padding || zeroed ? RB_NEGLIGIBLE : part_limit, per_limit = 1 / limit;
        const double scale = zeroed ? 0 : rb_dataset_scale(data, span->slot, row);
        for (size_t unit = 0; unit < extent.width; unit++) {
            const size_t at = vector * extent.width + unit;
            const double expected =
                scale * right[unit] +
                (span->accumulated ? rb_pattern(data, span->slot, outer, at) : 0);
            const double error = fabs(span->actual[at] - expected);
            const double share = isnan(error) ? INFINITY : error * per_limit;
            found.wrong += share > 1;
            squares += error * error;
            if (share > found.share) {
                found.share = share;
                found.worst =
                    (struct rb_element){span->slot, at, expected, span->actual[at], limit, padding};
            }
        }
        live += padding || zeroed ? 0 : (double)extent.width;
    }
    if (rms_error != NULL && live > 0)
        *rms_error = sqrt(squares / live);
    return found;
}

void rb_judgement_add(struct rb_judgement *judgement, const struct rb_judgement *more) {
    judgement->parts += more->parts;
    judgement->vacuous += more->vacuous;
    judgement->rounding_limited += more->rounding_limited;
    judgement->ill_conditioned += more->ill_conditioned;
    if (more->share > judgement->share) {
        judgement->share = more->share;
        judgement->worst = more->worst;
        judgement->wrong = more->wrong;
        judgement->elements = more->elements;
    }
}

static struct rb_judgement passed_by_conditioning(struct rb_judgement found, double limit,
                                                  bool meaningless) {
    if (!rb_judgement_failed(&found)) {
        found.rounding_limited = 1;
        found.ill_conditioned = meaningless && limit > FAINT_LIMIT;
        found.vacuous = meaningless;
    }
    return found;
}

static struct rb_judgement judge_part(rb_dataset *data, const struct span *span, double tolerance) {
    const struct rb_part *part = rb_dataset_part(data, span->slot, span->first);
    const struct rb_judgement found = compare(span, rb_plain_limit(part, tolerance), NULL);
    if (!rb_judgement_failed(&found) || !isfinite(found.share))
        return found;
    const double limit =
        rb_conditioned_limit(data, part, tolerance, found.share * found.worst.limit);
    return passed_by_conditioning(compare(span, limit, NULL), limit,
                                  limit > RB_MEANINGLESS_SHARE * part->rms);
}

static struct rb_judgement compare_both(const struct span *span, struct rb_limits limits) {
    double rms_error = 0;
    struct rb_judgement found = compare(span, limits.largest, &rms_error);
    if (!rb_judgement_failed(&found))
        found.share = fmax(found.share, rms_error / limits.rms);
    return found;
}

static struct rb_judgement judge_rounded_part(rb_dataset *data, const struct span *span,
                                              const struct rb_precision *precision,
                                              double tolerance) {
    const struct rb_part *part = rb_dataset_part(data, span->slot, span->first);
    if (span->expected == NULL)
        return (struct rb_judgement){.vacuous = 1, .ill_conditioned = 1};
    const struct rb_limits plain = rb_plain_gradient_limits(precision, part, tolerance);
    struct rb_judgement found = compare_both(span, plain);
    for (int attempt = 0; attempt < 2 && rb_judgement_failed(&found); attempt++) {
        const struct rb_limits limits =
            rb_conditioned_gradient_limits(data, precision, part, tolerance, attempt > 0);
        /* A value may have overflowed on the way, and then anything is right. */
        found = passed_by_conditioning(
            isfinite(limits.rms) ? compare_both(span, limits) : (struct rb_judgement){0},
            limits.rms, limits.rms > fmax(plain.rms, RB_LOOSE_SHARE * part->rms));
    }
    return found;
}

void rb_judge(rb_dataset *data, size_t slot, const float *actual, bool accumulated,
              const struct rb_tolerances *tolerances, struct rb_judgement *judgement) {
    const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
    const struct rb_precision *precision = rb_precision_under(tolerances, &data->c.problem);
    const double *expected =
        precision != NULL ? rb_right_gradient(data, precision, slot) : data->expected[slot];
    const double tolerance = tolerances->of_role[tensor->role];
    const size_t outer = rb_dataset_extent(data, slot).outer;
    const size_t part_size = tensor->axes == RB_AXES_STATES ? 1 : outer;
    const bool empty_rows_zero = tolerances->empty_rows_zero && tensor->axes == RB_AXES_STATES;

    for (size_t first = 0; first < outer; first += part_size) {
        const struct span span = {data,     slot,   first,       first + part_size,
                                  expected, actual, accumulated, empty_rows_zero};
        struct rb_judgement found = precision != NULL
                                        ? judge_rounded_part(data, &span, precision, tolerance)
                                        : judge_part(data, &span, tolerance);
        found.parts = 1;
        found.vacuous |= rb_dataset_part(data, slot, first)->flat;
        rb_judgement_add(judgement, &found);
    }
}

struct rb_errors rb_errors_of(const rb_dataset *data, size_t slot, const float *actual,
                              bool accumulated) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    const double *exact = rb_dataset_exact(data, slot);
    double largest = 0, squared_errors = 0, squares = 0, products = 0, count = 0;
    for (size_t vector = 0; vector < extent.outer * extent.batch; vector++) {
        const size_t step = vector / extent.batch, row = vector % extent.batch;
        if (rb_dataset_is_padding(data, slot, step, data->row_of[row]))
            continue;
        const double *right = exact + rb_dataset_offset(data, extent, step, row);
        for (size_t unit = 0, at = vector * extent.width; unit < extent.width; unit++, at++) {
            const double start = accumulated ? rb_pattern(data, slot, step, at) : 0;
            const double error = actual[at] - start - right[unit];
            largest = MAX(largest, fabs(error));
            squared_errors += error * error;
            squares += right[unit] * right[unit];
            products += error * right[unit];
        }
        count += (double)extent.width;
    }
    return (struct rb_errors){
        .measured = squares > count * RB_FAINTEST * RB_FAINTEST && !data->overflows,
        .largest = isnan(squared_errors) ? NAN : largest / sqrt(squares / count),
        .rms = sqrt(squared_errors / squares),
        .gain = products / squares,
    };
}
