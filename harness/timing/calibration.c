#include "timing/calibration.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/clones.h"
#include "pool/machine.h"

enum {
    /* Enough independent sums to keep two vector units busy, few enough to stay in registers. */
    SUMS = 96,
    PEAK_STEPS = 2 << 20,
    CALIBRATION_FLOATS = SUMS * 2730, /* 1 MiB, like a small layer's weights. */
    CALIBRATION_PASSES = 4,
    STREAM_BYTES = 128 << 20,
    ATTEMPTS = 4,
};

/* Results go here, so that the loops cannot be optimised away. */
static volatile float sink;

static void keep(const float sums[SUMS]) {
    float total = 0;
    for (size_t i = 0; i < SUMS; i++)
        total += sums[i];
    sink = total;
}

RB_CLONED_FOR("avx512f", "fma")
static void sum_squares(const float *values, size_t count) {
    float sums[SUMS] = {0};
    for (size_t first = 0; first + SUMS <= count; first += SUMS)
#pragma GCC unroll 96
        for (size_t i = 0; i < SUMS; i++)
            sums[i] += values[first + i] * values[first + i];
    keep(sums);
}

RB_CLONED_FOR("avx512f", "fma")
static void multiply_and_add(float factor) {
    float sums[SUMS];
    for (size_t i = 0; i < SUMS; i++)
        sums[i] = (float)i;
    for (size_t step = 0; step < PEAK_STEPS; step++)
        for (size_t i = 0; i < SUMS; i++)
            sums[i] = sums[i] * factor + 1;
    keep(sums);
}

double rb_calibration_seconds(void) {
    static _Alignas(64) float weights[CALIBRATION_FLOATS];
    memset(weights, 0x3c, sizeof weights);
    const double start = rb_now();
    for (int pass = 0; pass < CALIBRATION_PASSES; pass++)
        sum_squares(weights, CALIBRATION_FLOATS);
    return rb_now() - start;
}

struct share {
    const float *values; /* NULL for arithmetic alone. */
    size_t count;
};

static void *work(void *argument) {
    const struct share *share = argument;
    if (share->values != NULL)
        sum_squares(share->values, share->count);
    else
        multiply_and_add(0.5F);
    return NULL;
}

static double best_seconds(uint32_t threads, const float *values, size_t count) {
    g_autofree struct share *shares = g_new(struct share, threads);
    g_autofree GThread **team = g_new(GThread *, threads);
    double best = INFINITY;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const double start = rb_now();
        for (uint32_t i = 0; i < threads; i++) {
            shares[i] = (struct share){values != NULL ? values + i * count : NULL, count};
            team[i] = i + 1 < threads ? g_thread_try_new(NULL, work, &shares[i], NULL) : NULL;
            if (team[i] == NULL)
                work(&shares[i]);
        }
        for (uint32_t i = 0; i < threads; i++)
            if (team[i] != NULL)
                g_thread_join(team[i]);
        best = fmin(best, rb_now() - start);
    }
    return best;
}

struct rb_roof rb_measure_roof(uint32_t threads) {
    struct rb_roof roof = {.threads = threads};
    threads = MIN(threads, rb_available_cpus());
    roof.gflops = 2e-9 * SUMS * PEAK_STEPS * threads / best_seconds(threads, NULL, 0);
    g_autofree float *stream = g_try_malloc(STREAM_BYTES);
    if (stream != NULL) {
        memset(stream, 0x3c, STREAM_BYTES);
        roof.gbytes_per_s = 1e-9 * STREAM_BYTES /
                            best_seconds(threads, stream, STREAM_BYTES / sizeof(float) / threads);
    }
    return roof;
}
