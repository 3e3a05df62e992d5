/* The precisions that a kernel can compute in, one row each. harness/docs/precision.md has the rule
 * that their figures belong to. */
#ifndef RB_DATA_PRECISION_H
#define RB_DATA_PRECISION_H

#include <math.h>

#include "data/approximation.h"

/* Largest error over RMS: honest fp32 stays under 9e-6, and 10-bit weights give 2.5e-4 or more. */
#define RB_DEFAULT_TOLERANCE 5e-5

/* Limits that are mostly above this share of the values would pass real faults. */
#define RB_LOOSE_SHARE 0.25

struct rb_precision {
    const char *name;
    enum rb_dtype dtype; /* A type whose values it holds exactly. */
    int most_exponent;   /* Tensors can be scaled by this power of two, and stay within range. */
    uint64_t math;       /* The feature bit that declares it behind fp32 tensors, if one does. */
    double unit;         /* Half an ulp of 1. int8 has that of the fp32 between its roundings. */
    double least;        /* Half an ulp of a subnormal. */
    double largest;      /* Past this, a value overflows. */
    double activation;   /* How far a sigmoid or a tanh may be off before it is rounded. */
    struct rb_approximation declared; /* What the kernel approximates beside rounding. */
};

/* The precision of a problem on a plugin with these features. NULL for plain fp32. */
const struct rb_precision *rb_precision_of(enum rb_dtype dtype, uint64_t features);

/* That precision, or NULL for fp32, in a kernel that also approximates. Equal ones have one
 * address, and live for good. */
const struct rb_precision *rb_precision_declaring(const struct rb_precision *precision,
                                                  struct rb_approximation declared);

/* How far one operation may move a value of about 1. Gradients are judged in this unit. */
static inline double rb_coarsest_error(const struct rb_precision *precision) {
    return rb_approximates(precision->declared) ? fmax(precision->unit, precision->activation)
                                                : precision->unit;
}

/* To go before "rounding" in a message. `precision` may be NULL. */
static inline const char *rb_name_of_rounding(const struct rb_precision *precision) {
    if (precision == NULL)
        return "fp32";
    return rb_approximates(precision->declared) ? "the declared approximation and"
                                                : precision->name;
}

/* The precisions that a plugin can declare, the finest first. NULL past the last. */
const struct rb_precision *rb_math_at(size_t index);

/* The exponent nearest to that one by which tensors can be scaled. `precision` may be NULL. */
int rb_fitting_exponent(const struct rb_precision *precision, int exponent);

/* The most that rounding a value of this size changes it. */
static inline double rb_half_ulp(const struct rb_precision *precision, double size) {
    if (!(size <= precision->largest))
        return INFINITY;
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&size, &bits, sizeof size);
    const double half = size * precision->unit;
    return half > precision->least ? half : precision->least;
}

static inline double rb_round_to(const struct rb_precision *precision, double value) {
    const double ulp = 2 * rb_half_ulp(precision, fabs(value));
    return isinf(ulp) ? value * ulp : rint(value / ulp) * ulp;
}

#endif
