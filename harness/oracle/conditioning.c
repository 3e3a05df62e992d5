#include "oracle/conditioning.h"

#include "model/sizes.h"
#include "oracle/oracle.h"
#include "oracle/tolerance.h"

/* An honest kernel's error over the worst of the noisy runs. */
#define NOISE_HEADROOM 4
/* A tensor of one element needs many runs to show its worst; a large one shows it at once. */
#define MOST_NOISY_RUNS 24
#define FEWEST_NOISY_RUNS 2
#define NOISY_FLOPS 1e9
/* More runs would not widen such a limit until it means nothing. */
#define CLEARLY_MEANINGFUL_SHARE 1e-3

double rb_plain_limit(const struct rb_part *part, double tolerance) {
    return fmax(tolerance * part->rms, RB_NEGLIGIBLE);
}

static int most_runs(const rb_dataset *data) {
    const double flops = rb_flops(&data->c.problem, data->c.problem.seq * data->rows);
    return (int)CLAMP(NOISY_FLOPS / flops, FEWEST_NOISY_RUNS, MOST_NOISY_RUNS);
}

static void measure_noise(rb_dataset *data, int runs) {
    const size_t slots = data->slots->len;
    /* Not data->expected, which may be a file's and wrong. */
    g_autofree double **exact = g_new0(double *, slots);
    g_autofree double **noisy = g_new0(double *, slots);
    rb_oracle_run(data, NULL, exact);

    for (; data->noisy_runs < runs; data->noisy_runs++) {
        struct rb_rng rng = rb_rng_new(data->weights_digest, (uint64_t)data->noisy_runs);
        rb_oracle_run(data, &rng, noisy);
        for (size_t slot = 0; slot < slots; slot++) {
            const struct rb_extent extent = rb_dataset_extent(data, slot);
            const size_t stride = extent.rows * extent.width;
            for (size_t at = 0; exact[slot] != NULL && at < extent.outer * stride; at++) {
                struct rb_part *part = rb_dataset_part(data, slot, at / stride);
                part->noise = fmax(part->noise, fabs(noisy[slot][at] - exact[slot][at]));
            }
        }
    }
    for (size_t slot = 0; slot < slots; slot++) {
        g_free(exact[slot]);
        g_free(noisy[slot]);
    }
}

static double limit_after(rb_dataset *data, int runs, const struct rb_part *part,
                          double tolerance) {
    if (data->noisy_runs < runs)
        measure_noise(data, runs);
    return fmax(rb_plain_limit(part, tolerance),
                NOISE_HEADROOM * part->noise * tolerance / RB_DEFAULT_TOLERANCE);
}

double rb_conditioned_limit(rb_dataset *data, const struct rb_part *part, double tolerance,
                            double error) {
    const double early = limit_after(data, FEWEST_NOISY_RUNS, part, tolerance);
    if (error <= early && early <= CLEARLY_MEANINGFUL_SHARE * part->rms)
        return early;
    return limit_after(data, most_runs(data), part, tolerance);
}
