/* The logistic function and tanh of a vector, to a few ulp. Both reach their limits exactly, and
 * NaN passes through. */
#ifndef BLAS_ACTIVATION_H
#define BLAS_ACTIVATION_H

#include "blas/vector.h"

#define LOG2_E 0x1.715476p0F

/* e^-x is 2^(n + r), where r lies within 1/2 of zero, and that is 2^n*(even + r)/(even - r). This
 * division is free, since the function ends with one. At -89, 2^n is infinite. */
ALWAYS_INLINE floats logistic(floats any_x) {
    const floats x = at_least(-89, at_most(64, any_x));
    /* Adding 1.5 * 2^23 rounds to an integer, and leaves n's biased exponent in the low bits. */
    const float shifter = 0x1.8p23F + 127;
    const floats shifted = x * -LOG2_E + shifter, power = (floats)((words)shifted << 23);
    const floats r = x * -LOG2_E - (shifted - shifter), square = r * r;
    /* r*coth(r*ln(2)/2), to a relative 2e-9. */
    const floats even = 2.88539009F + square * (0.11552416F - square * 0.000921113521F);
    const floats below = even - r;
    return below / (power * (even + r) + below);
}

ALWAYS_INLINE floats one_plus_powers(floats x, float first, float second, float third,
                                     float fourth) {
    return 1 + x * (first + x * (second + x * (third + x * fourth)));
}

/* A minimax fit, to a relative 2e-8. Its two halves do not wait for one another, as the steps of an
 * exponential would. At its bound it rounds to exactly 1, with and without fused multiply-adds. */
ALWAYS_INLINE floats hyperbolic_tangent(floats any_x) {
    const floats x = at_least(-8.625F, at_most(8.625F, any_x)), square = x * x;
    return x *
           one_plus_powers(square, 0.134032034F, 0.00352192466F, 2.10435242e-5F, 1.39617383e-8F) /
           one_plus_powers(square, 0.46736528F, 0.0259771723F, 0.000332873372F, 8.02375733e-7F);
}

#endif
