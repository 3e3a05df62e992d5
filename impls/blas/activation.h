/* The logistic function and tanh of a vector, to a few ulp. Both reach their limits exactly, and
 * NaN passes through. */
#ifndef BLAS_ACTIVATION_H
#define BLAS_ACTIVATION_H

#include "blas/vector.h"

#define LOG2_E 0x1.715476p0F

/* 2^(n + r), as 2^n and r, which lies within 1/2 of zero. */
struct exponential {
    floats power, rest;
};

/* Of 2^(scale*x), for n from -127, which gives 0, to 128, which gives infinity. */
ALWAYS_INLINE struct exponential split_exponential(float scale, floats x) {
    /* Adding 1.5 * 2^23 rounds to an integer, and leaves n's biased exponent in the low bits. */
    const float shifter = 0x1.8p23F + 127;
    const floats shifted = x * scale + shifter;
    return (struct exponential){(floats)((words)shifted << 23), x * scale - (shifted - shifter)};
}

ALWAYS_INLINE floats logistic(floats x) {
    const struct exponential e = split_exponential(-LOG2_E, at_least(-89, at_most(64, x)));
    const floats r = e.rest;
    /* The minimax polynomial of 2^r, within a relative 1e-7. */
    const floats high = 0.0555073545F + r * (0.00967152603F + r * 0.00132643587F);
    const floats fraction = 1 + r * (0.693146976F + r * (0.240222419F + r * high));
    return 1 / (1 + e.power * fraction);
}

/* From e^2x - 1, which stays accurate near zero. */
ALWAYS_INLINE floats hyperbolic_tangent(floats x) {
    const struct exponential e = split_exponential(2 * LOG2_E, at_least(-10, at_most(10, x)));
    const floats r = e.rest;
    /* The minimax polynomial of (2^r - 1)/r, within a relative 2e-8. */
    const floats high = 0.00961823231F + r * (0.00133907414F + r * 0.000154049826F);
    const floats slope = 0.693147188F + r * (0.240226498F + r * (0.0555035743F + r * high));
    const floats grown = (e.power * r) * slope + (e.power - 1);
    return grown / (grown + 2);
}

#endif
