/* Compares y, hn and cn of a narrow type with per-element limits from the oracle's allowances. */
#include "judge/rounded.h"

#include "judge/conditioning.h"
#include "oracle/bounds.h"

/* A pass by loose limits still counts if the errors are as small as an honest kernel's usually are:
 * their RMS within this many last roundings, of a float or of an int8 level. */
#define CLOSE_FLOATS 4
#define CLOSE_LEVELS 1.25

/* A kernel's outputs, and the rule to hold them to. */
struct comparison {
    const rb_dataset *data;
    const float *const *actual;
    bool accumulated;
    const struct rb_tolerances *tolerances;
    struct rb_rounding rounding;
    rb_bounds *bounds;
    double factor;
    bool with_file; /* The file's values replace the oracle's, and have been rounded as well. */
};

/* The errors of the elements of y that are not padding. */
struct spread {
    size_t elements, loose, far_off;
    double errors, roundings; /* Sums of squares. */
};

struct findings {
    struct rb_judgement judgement;
    size_t wrong[RB_ROLE_COUNT];
    struct spread spread;
};

/* The elements of one step or state of one batch row. */
struct vector {
    size_t slot, outer, row;
};

static struct rb_limit limit_of(const struct comparison *comparison, enum rb_role role,
                                struct rb_allowed x, double start) {
    struct rb_rounding rounding = comparison->rounding;
    if (comparison->accumulated)
        x = rb_plus(rb_stored(&rounding, x), rb_given(&rounding, start));
    /* A shut gate times what may have overflowed is NaN, in the allowance as in a kernel. */
    if (isnan(x.allowance))
        x.allowance = INFINITY;
    if (role != RB_CN)
        return rb_limit_of(&rounding, x, comparison->factor);
    /* It is fp32 in every type, and its rounding is one of the kernel's own. */
    return (struct rb_limit){x.value, 0, comparison->factor * rb_stored(&rounding, x).allowance};
}

/* A file holds what another honest kernel gave, or values that were never rounded. */
static struct rb_limit around_file(struct rb_limit limit, double in_file, double unrounded) {
    return (struct rb_limit){in_file, 2 * limit.rounding,
                             2 * limit.beyond + fabs(limit.expected - unrounded)};
}

static void note_spread(struct spread *spread, struct rb_limit limit, double error, double rms) {
    spread->elements++;
    spread->loose += !(limit.beyond <= RB_LOOSE_SHARE * rms);
    spread->far_off += !(error - limit.rounding <= RB_LOOSE_SHARE * rms) || !isfinite(limit.beyond);
    spread->errors += error * error;
    spread->roundings += limit.rounding * limit.rounding;
}

static double share_of(struct rb_limit limit, double error) {
    /* A value may have overflowed on the way, and then anything is right. */
    if (!isfinite(limit.rounding + limit.beyond))
        return 0;
    return isnan(error) ? INFINITY : (error - limit.rounding) / limit.beyond;
}

static void compare_vector(const struct comparison *comparison, struct vector vector,
                           struct findings *findings) {
    const rb_dataset *data = comparison->data;
    const struct rb_slot *slot = rb_slot_at(data->slots, vector.slot);
    const struct rb_extent extent = rb_dataset_extent(data, vector.slot);
    const size_t distinct = data->row_of[vector.row];
    const size_t kept = rb_dataset_offset(data, extent, vector.outer, vector.row);
    const size_t first = (vector.outer * extent.batch + vector.row) * extent.width;
    const struct rb_part *part = rb_dataset_part(data, vector.slot, vector.outer);
    const bool padding = rb_dataset_is_padding(data, vector.slot, vector.outer, distinct);
    const bool zero =
        padding || (comparison->tolerances->empty_rows_zero && data->lengths[distinct] == 0);
    const double least = rb_plain_limit(part, comparison->tolerances->of_role[slot->role]);

    for (size_t unit = 0; unit < extent.width; unit++) {
        const double start =
            comparison->accumulated ? rb_pattern(data, vector.slot, vector.outer, first + unit) : 0;
        struct rb_limit limit = limit_of(
            comparison, slot->role, comparison->bounds->of_role[slot->role][kept + unit], start);
        if (comparison->with_file)
            limit = around_file(limit, start + data->expected[vector.slot][kept + unit],
                                start + rb_dataset_exact(data, vector.slot)[kept + unit]);
        /* The tolerance is the user's own choice, and says nothing about the data. */
        const struct rb_limit by_rule = limit;
        limit.beyond = MAX(limit.beyond + RB_NEGLIGIBLE, least - limit.rounding);
        if (zero)
            limit = (struct rb_limit){start, rb_given(&comparison->rounding, start).allowance,
                                      RB_NEGLIGIBLE};

        const double actual = comparison->actual[vector.slot][first + unit];
        const double error = fabs(actual - limit.expected), share = share_of(limit, error);
        if (slot->role == RB_Y && !zero)
            note_spread(&findings->spread, by_rule, error, part->rms);
        findings->wrong[slot->role] += share > 1;
        if (share > findings->judgement.share) {
            findings->judgement.share = share;
            findings->judgement.worst = (struct rb_element){
                vector.slot, first + unit, limit.expected, actual, limit.rounding + limit.beyond,
                padding};
        }
    }
}

static void compare_row(const struct comparison *comparison, size_t row,
                        struct findings *findings) {
    const rb_dataset *data = comparison->data;
    for (size_t slot = rb_slot_find(data->slots, RB_Y, 0, 0);
         slot < data->slots->len && rb_slot_at(data->slots, slot)->kind == RB_KIND_OUTPUT; slot++) {
        const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
        if (comparison->with_file && !(data->from_file & RB_ROLE_BIT(tensor->role)))
            continue;
        for (size_t outer = 0; outer < tensor->dims[0]; outer++)
            compare_vector(comparison, (struct vector){slot, outer, row}, findings);
    }
}

static void compare_all(const struct comparison *comparison, struct findings *findings) {
    const rb_dataset *data = comparison->data;
    const size_t y = rb_slot_find(data->slots, RB_Y, 0, 0);
    for (size_t row = 0; row < data->c.problem.batch; row++)
        if (!rb_dataset_is_spoilt(data, y, row))
            compare_row(comparison, row, findings);
}

/* Feeds back one repeat of each distinct row that is still open. The other repeats nearly always
 * pass by its limits too. One that does not may have rounded another way, so it stays open. */
static bool compare_open_rows(struct comparison *comparison, bool *open,
                              struct findings *findings) {
    const rb_dataset *data = comparison->data;
    const size_t batch = data->c.problem.batch, y = rb_slot_find(data->slots, RB_Y, 0, 0);
    g_autofree size_t *fed = g_new(size_t, data->rows);
    for (size_t distinct = 0; distinct < data->rows; distinct++)
        fed[distinct] = batch;
    for (size_t row = batch; row-- > 0;)
        if (open[row])
            fed[data->row_of[row]] = row;
    const struct rb_feedback feedback = {
        comparison->actual[y], fed,
        rb_plain_limit(data->parts[y], comparison->tolerances->of_role[RB_Y])};
    rb_bounds_find(comparison->bounds, data, &comparison->rounding, &feedback);

    bool any_open = false;
    for (size_t row = 0; row < batch; row++) {
        if (!open[row])
            continue;
        struct findings with_row = *findings;
        compare_row(comparison, row, &with_row);
        open[row] = rb_judgement_failed(&with_row.judgement) && fed[data->row_of[row]] != row &&
                    !rb_judgement_failed(&findings->judgement);
        any_open |= open[row];
        if (!open[row])
            *findings = with_row;
    }
    return any_open && !rb_judgement_failed(&findings->judgement);
}

static void compare_with_feedback(struct comparison *comparison, struct findings *findings) {
    const rb_dataset *data = comparison->data;
    const size_t y = rb_slot_find(data->slots, RB_Y, 0, 0);
    g_autofree bool *open = g_new(bool, data->c.problem.batch);
    for (size_t row = 0; row < data->c.problem.batch; row++)
        open[row] = !rb_dataset_is_spoilt(data, y, row);
    comparison->factor = comparison->rounding.fed_factor;
    while (compare_open_rows(comparison, open, findings))
        continue;
}

static void compare_without_feedback(struct comparison *comparison, struct findings *findings) {
    comparison->factor = comparison->rounding.unfed_factor;
    rb_bounds_find(comparison->bounds, comparison->data, &comparison->rounding, NULL);
    compare_all(comparison, findings);
}

static bool is_meaningless(const struct spread *spread, const struct rb_rounding *rounding) {
    const double close = rounding->step > 0 ? CLOSE_LEVELS : CLOSE_FLOATS;
    return 2 * spread->loose > spread->elements &&
           (spread->far_off > 0 || !(spread->errors <= close * close * spread->roundings));
}

static struct rb_judgement conclude(const struct comparison *comparison,
                                    const struct findings *findings) {
    const rb_dataset *data = comparison->data;
    struct rb_judgement judgement = findings->judgement;
    const struct rb_slot *worst = rb_slot_at(data->slots, judgement.worst.slot);
    judgement.wrong = findings->wrong[worst->role];
    judgement.elements = rb_slot_elements(worst);
    const bool meaningless = is_meaningless(&findings->spread, &comparison->rounding);
    for (size_t slot = 0; slot < data->slots->len; slot++) {
        if (rb_slot_at(data->slots, slot)->kind != RB_KIND_OUTPUT)
            continue;
        const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
        for (size_t part = 0; part < (tensor->role == RB_Y ? 1 : tensor->dims[0]); part++) {
            judgement.parts++;
            judgement.ill_conditioned += meaningless;
            judgement.vacuous += meaningless || data->parts[slot][part].flat;
        }
    }
    return judgement;
}

static struct rb_judgement judge(struct comparison *comparison) {
    const rb_dataset *data = comparison->data;
    struct findings findings = {0};
    /* If y was added to, or is the sum of two directions, it is not the state and cannot be fed
     * back. */
    if (!comparison->accumulated && data->c.problem.direction != RB_BI_SUM)
        compare_with_feedback(comparison, &findings);
    else
        compare_without_feedback(comparison, &findings);

    if (data->from_file != 0 && !rb_judgement_failed(&findings.judgement)) {
        struct findings with_file = {0};
        comparison->with_file = true;
        compare_without_feedback(comparison, &with_file);
        if (rb_judgement_failed(&with_file.judgement))
            findings = with_file;
    }
    return conclude(comparison, &findings);
}

/* All that a judgement depends on, beside the data set. */
static GBytes *key_of(const struct comparison *comparison) {
    const rb_dataset *data = comparison->data;
    const struct rb_tolerances *tolerances = comparison->tolerances;
    const double rule[] = {
        tolerances->of_role[RB_Y],  tolerances->of_role[RB_HN],
        tolerances->of_role[RB_CN], tolerances->empty_rows_zero,
        comparison->accumulated,    (double)(uintptr_t)comparison->rounding.precision};
    GByteArray *key = g_byte_array_append(g_byte_array_new(), (const void *)rule, sizeof rule);
    for (size_t slot = 0; slot < data->slots->len; slot++) {
        if (comparison->actual[slot] == NULL)
            continue;
        const size_t count = rb_slot_elements(rb_slot_at(data->slots, slot));
        struct rb_rng digest = {0};
        for (size_t at = 0; at < count; at++) {
            digest.state ^= rb_bits_of_float(comparison->actual[slot][at]);
            digest.state = rb_rng_next(&digest);
        }
        g_byte_array_append(key, (const void *)&digest, sizeof digest);
    }
    return g_byte_array_free_to_bytes(key);
}

void rb_judge_rounded(rb_dataset *data, const struct rb_precision *precision,
                      const float *const *actual, bool accumulated,
                      const struct rb_tolerances *tolerances, struct rb_judgement *judgement) {
    g_auto(rb_bounds) bounds = {0};
    struct comparison comparison = {
        data, actual, accumulated, tolerances, rb_rounding_on(data, precision), &bounds};
    /* Verdicts are cached: most calls on one data set give the same outputs, and limits are
     * costly. */
    g_autoptr(GBytes) key = key_of(&comparison);
    struct rb_judgement *found = g_hash_table_lookup(data->judged, key);
    if (found == NULL) {
        found = g_new(struct rb_judgement, 1);
        *found = judge(&comparison);
        g_hash_table_insert(data->judged, g_bytes_ref(key), found);
    }
    rb_judgement_add(judgement, found);
}
