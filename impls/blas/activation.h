/* The logistic function and tanh to a few ulp, without branches or calls, so that loops over them
 * vectorise for whichever instruction set they are inlined into. NaN passes through. */
#ifndef BLAS_ACTIVATION_H
#define BLAS_ACTIVATION_H

#include <math.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* e^87 and its reciprocal are still normal numbers. */
#define EXPONENT_LIMIT 87.0F

union float_bits {
    float value;
    uint32_t bits;
};

/* e^x - 1 for |x| up to EXPONENT_LIMIT, from x = n ln 2 + r and a series in r. */
ALWAYS_INLINE float exp_minus_one(float x) {
    /* Adding 1.5 * 2^23 rounds to an integer, and leaves n's biased exponent in the low bits. */
    const float shifter = 0x1.8p23F + 127;
    const union float_bits shifted = {x * 0x1.715476p0F + shifter};
    const float n = shifted.value - shifter;
    const union float_bits power = {.bits = shifted.bits << 23};
    /* ln 2 in two parts, the first so short that its product with n is exact. */
    const float r = x - n * 0x1.62e4p-1F - n * 0x1.7f7d1cp-20F;
    const float square = r * r;
    const float high = 1.0F / 24 + r * (1.0F / 120) + square * (1.0F / 720 + r * (1.0F / 5040));
    const float series = r + square * (0.5F + r * (1.0F / 6) + square * high);
    return power.value * series + (power.value - 1);
}

ALWAYS_INLINE float logistic(float x) {
    const float value = 1 / (2 + exp_minus_one(-x));
    return fabsf(x) > EXPONENT_LIMIT ? (x > 0 ? 1.0F : 0.0F) : value;
}

ALWAYS_INLINE float hyperbolic_tangent(float x) {
    const float twice = 2 * fabsf(x);
    const float grown = exp_minus_one(twice);
    const float value = grown / (grown + 2);
    return copysignf(twice > EXPONENT_LIMIT ? 1.0F : value, x);
}

#endif
