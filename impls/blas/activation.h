/* The logistic function and tanh of a vector, to a few ulp. Both reach their limits exactly, and
 * NaN passes through. */
#ifndef BLAS_ACTIVATION_H
#define BLAS_ACTIVATION_H

#include "blas/vector.h"

#define LOG2_E 0x1.715476p0F

/* 2^(n + r), where r lies within 1/2 of zero, as power*(even + r)/(even - r). That division is
 * free, since both activations end with one. */
struct exponential {
    floats power, even, r;
};

/* Of 2^(scale*x), for n from -127, which gives 0, to 128, which gives infinity. */
ALWAYS_INLINE struct exponential exponential(float scale, floats x) {
    /* Adding 1.5 * 2^23 rounds to an integer, and leaves n's biased exponent in the low bits. */
    const float shifter = 0x1.8p23F + 127;
    const floats shifted = x * scale + shifter;
    const floats r = x * scale - (shifted - shifter), square = r * r;
    /* r*coth(r*ln(2)/2), to a relative 2e-9. */
    const floats even = 2.88539009F + square * (0.11552416F - square * 0.000921113521F);
    return (struct exponential){(floats)((words)shifted << 23), even, r};
}

ALWAYS_INLINE floats logistic(floats x) {
    const struct exponential e = exponential(-LOG2_E, at_least(-89, at_most(64, x)));
    const floats below = e.even - e.r;
    return below / (e.power * (e.even + e.r) + below);
}

ALWAYS_INLINE floats hyperbolic_tangent(floats x) {
    const words sign = (words)x & 0x80000000U;
    const struct exponential e = exponential(2 * LOG2_E, at_most(10, (floats)((words)x ^ sign)));
    /* (e^2x - 1)*(even - r), in a form that stays accurate near zero. */
    const floats grown = (e.power - 1) * (e.even + e.r) + (e.r + e.r);
    return (floats)((words)(grown / (2 * (e.even - e.r) + grown)) | sign);
}

#endif
