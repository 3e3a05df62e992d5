/* Derives error limits from runs of the oracle with injected rounding noise. */
#include "judge/conditioning.h"

#include "judge/tolerance.h"
#include "model/sizes.h"
#include "oracle/oracle.h"

/* An honest kernel's error may be this many times the worst of the noisy runs. */
#define NOISE_HEADROOM 4
#define RMS_NOISE_HEADROOM 3
/* In half ulps of 1: for bf16, 25% and 2% of a gradient's RMS. */
#define LARGEST_GRADIENT_UNITS 64
#define RMS_GRADIENT_UNITS 5
/* A tensor of one element needs many runs to show its worst; a large one shows it at once. */
#define MOST_NOISY_RUNS 24
#define FEWEST_NOISY_RUNS 2
/* In a narrow type, the worst of that many can still be half of what rounding does. */
#define MOST_NARROW_RUNS 192
#define NOISY_FLOPS 1e9
/* More runs would not widen such a limit until it means nothing. */
#define CLEARLY_MEANINGFUL_SHARE 1e-3

double rb_plain_limit(const struct rb_part *part, double tolerance) {
    return fmax(tolerance * part->rms, RB_NEGLIGIBLE);
}

static int affordable_runs(const rb_dataset *data, int most) {
    const double flops = rb_flops(&data->c.problem, data->c.problem.seq * data->rows);
    return (int)CLAMP(NOISY_FLOPS / flops, FEWEST_NOISY_RUNS, most);
}

static size_t part_count(const rb_dataset *data, size_t slot) {
    const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
    return tensor->axes == RB_AXES_STATES ? tensor->dims[0] : 1;
}

/* A data set keeps what has been found for one precision at a time. */
static void use_precision(rb_dataset *data, const struct rb_precision *precision) {
    if (data->noise_precision == precision)
        return;
    data->noise_precision = precision;
    data->noisy_runs = 0;
    g_clear_pointer(&data->limited, g_ptr_array_unref);
    for (size_t slot = 0; slot < data->slots->len; slot++)
        for (size_t i = 0; data->parts[slot] != NULL && i < part_count(data, slot); i++)
            data->parts[slot][i].noise = data->parts[slot][i].rms_noise = 0;
}

/* The oracle's outputs by slot, under that precision's cell limit. Either pointer may be NULL. */
static GPtrArray *run_oracle(const rb_dataset *data, const struct rb_precision *precision,
                             struct rb_noise *noise) {
    GPtrArray *outputs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(outputs, (int)data->slots->len);
    rb_oracle_run_limited(data, precision != NULL ? precision->declared.cell_limit : 0, noise,
                          (double **)outputs->pdata);
    return outputs;
}

static bool starts_beyond(const rb_dataset *data, float cell_limit) {
    const size_t c0 = rb_slot_find(data->slots, RB_C0, 0, 0);
    for (size_t at = c0 < data->slots->len ? rb_dataset_count(data, c0) : 0; at-- > 0;)
        if (fabsf(data->inputs[c0][at]) > cell_limit)
            return true;
    return false;
}

/* A file's gradients are those of a network without the limit, so they move as the oracle's do. */
static void carry_over_file(const rb_dataset *data) {
    g_autoptr(GPtrArray) unlimited = run_oracle(data, NULL, NULL);
    for (size_t slot = 0; slot < data->slots->len; slot++) {
        double *limited = data->limited->pdata[slot];
        const double *exact = unlimited->pdata[slot];
        for (size_t at = 0; exact != NULL && at < rb_dataset_count(data, slot); at++)
            limited[at] += data->expected[slot][at] - exact[at];
    }
}

const double *rb_right_gradient(rb_dataset *data, const struct rb_precision *precision,
                                size_t slot) {
    const float cell_limit = precision->declared.cell_limit;
    if (rb_bars_gradients(precision->declared) != NULL ||
        (cell_limit > 0 && starts_beyond(data, cell_limit)))
        return NULL;
    if (cell_limit == 0)
        return data->expected[slot];
    use_precision(data, precision);
    if (data->limited == NULL) {
        data->limited = run_oracle(data, precision, NULL);
        if (data->from_file != 0)
            carry_over_file(data);
    }
    return data->limited->pdata[slot];
}

static void note_noise(const rb_dataset *data, size_t slot, const double *noisy,
                       const double *exact) {
    const size_t size = rb_dataset_count(data, slot) / part_count(data, slot);
    const bool has_steps = rb_slot_at(data->slots, slot)->axes == RB_AXES_STEPS;
    double live_steps = 0;
    for (size_t row = 0; row < data->rows; row++)
        live_steps += data->lengths[row];
    const double live = has_steps ? live_steps / (double)(data->c.problem.seq * data->rows) : 1;
    for (size_t i = 0; i < part_count(data, slot); i++) {
        struct rb_part *part = &data->parts[slot][i];
        double squares = 0;
        for (size_t at = i * size; at < (i + 1) * size; at++) {
            part->noise = fmax(part->noise, fabs(noisy[at] - exact[at]));
            squares += (noisy[at] - exact[at]) * (noisy[at] - exact[at]);
        }
        /* An overflow on the way can leave anything. */
        if (isnan(squares) && data->noise_precision != NULL)
            part->noise = squares = INFINITY;
        part->rms_noise = fmax(part->rms_noise, sqrt(squares / (live * (double)size)));
    }
}

/* The first two runs, which even a large case gets, stop short of saturation and lie too high. */
static struct rb_activation_noise activation_noise(double error, int run, struct rb_rng *rng) {
    const double sign = run < 2 || rb_rng_below(rng, 2) == 0 ? 1 : -1;
    if (run % 4 == 0)
        return (struct rb_activation_noise){.gain = -sign * error};
    if (run % 4 == 1)
        return (struct rb_activation_noise){sign * error};
    const double frequency = exp2(7 * rb_rng_unit(rng) - 1);
    return (struct rb_activation_noise){error, frequency, 2 * G_PI * rb_rng_unit(rng)};
}

static struct rb_noise rounding_noise(const rb_dataset *data, int run) {
    const struct rb_precision *precision = data->noise_precision;
    struct rb_noise noise = {rb_rng_new(data->weights_digest, (uint64_t)run), precision,
                             .rows = data->rows};
    if (precision == NULL)
        return noise;
    /* To round less is not always to err less: a gate that stops short of 1 keeps a slope, and a
     * state may stall where it would have underflowed. */
    if (run % 4 == 2 && precision->dtype != RB_F32)
        return (struct rb_noise){noise.rng, .of_states = precision, .rows = data->rows};
    /* The scale is below 1, so that what underflows in the type does so on the scaled grid too. */
    noise.grid = run == 0 ? 1 : 1 - rb_rng_unit(&noise.rng) / 2;
    if (rb_dataset_type(data) != precision->dtype)
        noise.weight_error = precision->unit * rb_rng_signed(&noise.rng) / 2;
    return noise;
}

static struct rb_noise noise_for(const rb_dataset *data, int run) {
    const struct rb_precision *precision = data->noise_precision;
    struct rb_noise noise = rounding_noise(data, run);
    if (precision != NULL && rb_approximates(precision->declared)) {
        noise.of_sigmoid = activation_noise(precision->activation, run, &noise.rng);
        noise.of_tanh = activation_noise(precision->activation, run, &noise.rng);
    }
    return noise;
}

static void measure_noise(rb_dataset *data, const struct rb_precision *precision, int runs) {
    use_precision(data, precision);
    if (data->noisy_runs >= runs)
        return;
    /* Not data->expected, which may be a file's and wrong. */
    g_autoptr(GPtrArray) exact = run_oracle(data, precision, NULL);
    for (; data->noisy_runs < runs; data->noisy_runs++) {
        struct rb_noise noise = noise_for(data, data->noisy_runs);
        g_autoptr(GPtrArray) noisy = run_oracle(data, precision, &noise);
        for (size_t slot = 0; slot < data->slots->len; slot++)
            if (exact->pdata[slot] != NULL)
                note_noise(data, slot, noisy->pdata[slot], exact->pdata[slot]);
    }
}

static double limit_after(rb_dataset *data, int runs, const struct rb_part *part,
                          double tolerance) {
    measure_noise(data, NULL, runs);
    /* A wider tolerance widens this with it, but only the data can make it mean nothing. */
    const double of_data = NOISE_HEADROOM * part->noise;
    return fmax(rb_plain_limit(part, tolerance),
                fmin(of_data * tolerance / RB_DEFAULT_TOLERANCE,
                     fmax(of_data, RB_MEANINGLESS_SHARE * part->rms)));
}

/* Whether rounding alone has taken any part past its plain limit. */
static bool amplifies_noise(const rb_dataset *data) {
    for (size_t slot = 0; slot < data->slots->len; slot++) {
        for (size_t i = 0; data->parts[slot] != NULL && i < part_count(data, slot); i++) {
            const struct rb_part *part = &data->parts[slot][i];
            if (NOISE_HEADROOM * part->noise > rb_plain_limit(part, RB_DEFAULT_TOLERANCE))
                return true;
        }
    }
    return false;
}

double rb_conditioned_limit(rb_dataset *data, const struct rb_part *part, double tolerance,
                            double error) {
    const double early = limit_after(data, FEWEST_NOISY_RUNS, part, tolerance);
    if (error <= early && early <= CLEARLY_MEANINGFUL_SHARE * part->rms)
        return early;
    double limit = limit_after(data, affordable_runs(data, MOST_NOISY_RUNS), part, tolerance);
    /* A chaotic network can blow up one run's errors a thousand times more than the next one's. So
     * it gets all of the runs, whatever they cost, before it fails a kernel. */
    while (error > limit && data->noisy_runs < MOST_NOISY_RUNS && amplifies_noise(data))
        limit = limit_after(data, data->noisy_runs + 1, part, tolerance);
    return limit;
}

struct rb_limits rb_plain_gradient_limits(const struct rb_precision *precision,
                                          const struct rb_part *part, double tolerance) {
    const double unit = rb_coarsest_error(precision);
    return (struct rb_limits){rb_plain_limit(part, fmax(tolerance, LARGEST_GRADIENT_UNITS * unit)),
                              rb_plain_limit(part, fmax(tolerance, RMS_GRADIENT_UNITS * unit))};
}

struct rb_limits rb_conditioned_gradient_limits(rb_dataset *data,
                                                const struct rb_precision *precision,
                                                const struct rb_part *part, double tolerance,
                                                bool in_full) {
    const struct rb_limits plain = rb_plain_gradient_limits(precision, part, tolerance);
    measure_noise(data, precision,
                  affordable_runs(data, in_full ? MOST_NARROW_RUNS : MOST_NOISY_RUNS));
    /* A gradient that fades may stall on the least subnormal, which few noisy runs happen to do. */
    const double step = 2 * precision->least;
    return (struct rb_limits){fmax(plain.largest, NOISE_HEADROOM * fmax(part->noise, step)),
                              fmax(plain.rms, RMS_NOISE_HEADROOM * fmax(part->rms_noise, step))};
}
