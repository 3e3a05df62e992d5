/* A fixed loop of arithmetic, whose time shows how fast the machine is at the moment. */
#include "timing/calibration.h"

#include <string.h>

#include "base/clock.h"
#include "base/clones.h"

enum {
    /* Enough independent sums to keep two vector units busy, few enough to stay in registers. */
    SUMS = 96,
    CALIBRATION_FLOATS = SUMS * 2730, /* 1 MiB, like a small layer's weights. */
    CALIBRATION_PASSES = 4,
};

/* Results go here, so that the loops cannot be optimised away. */
static _Thread_local volatile float sink;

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

double rb_calibration_seconds(void) {
    static _Alignas(64) float weights[CALIBRATION_FLOATS];
    memset(weights, 0x3c, sizeof weights);
    const double start = rb_now();
    for (int pass = 0; pass < CALIBRATION_PASSES; pass++)
        sum_squares(weights, CALIBRATION_FLOATS);
    return rb_now() - start;
}
