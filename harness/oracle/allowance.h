/* Values with an allowance: how far rounding may have moved a kernel's own value from each. It is
 * no strict bound, since the errors in a product with a matrix add up as independent ones, unless
 * its terms are alike.
 *
 * An operation leaves out the rounding of its result, which rb_stored or rb_carried adds. */
#ifndef RB_ORACLE_ALLOWANCE_H
#define RB_ORACLE_ALLOWANCE_H

#include "data/precision.h"
#include "data/quantize.h"
#include "oracle/arithmetic.h"

/* An output may be this many allowances off: with the kernel's own y fed back, and without. A
 * kernel that approximates may get more. */
enum { RB_FED_FACTOR = 2, RB_UNFED_FACTOR = 3 };

struct rb_allowed {
    double value, allowance;
};

/* How a kernel may round on one data set. */
struct rb_rounding {
    const struct rb_precision *precision;
    bool of_weights; /* The weights are not exact in that precision. */
    /* Whole rows of weights and of inputs are equal, so their errors do not cancel. */
    bool terms_are_alike;
    double step; /* The distance between the levels of an int8 state; else 0. */
    struct rb_range range;
    double fed_factor, unfed_factor;
};

struct rb_rounding rb_rounding_on(const rb_dataset *data, const struct rb_precision *precision);

static inline double rb_rounding_of(const struct rb_rounding *rounding, struct rb_allowed x) {
    return rb_half_ulp(rounding->precision, fabs(x.value) + x.allowance);
}

static inline struct rb_allowed rb_stored(const struct rb_rounding *rounding, struct rb_allowed x) {
    return (struct rb_allowed){x.value, x.allowance + rb_rounding_of(rounding, x)};
}

static inline struct rb_allowed rb_plus(struct rb_allowed a, struct rb_allowed b) {
    return (struct rb_allowed){a.value + b.value, a.allowance + b.allowance};
}

static inline struct rb_allowed rb_times(struct rb_allowed a, struct rb_allowed b) {
    return (struct rb_allowed){a.value * b.value, fabs(a.value) * b.allowance +
                                                      (fabs(b.value) + b.allowance) * a.allowance};
}

/* An element of a given tensor, which needs no allowance if the precision holds it. */
struct rb_allowed rb_given(const struct rb_rounding *rounding, double value);

/* Rounds a value at one of the places where int8 quantises. For other types it is rb_stored. */
struct rb_allowed rb_carried(const struct rb_rounding *rounding, struct rb_allowed x);

struct rb_allowed rb_allowed_sigmoid(const struct rb_rounding *rounding, struct rb_allowed x);
struct rb_allowed rb_allowed_tanh(const struct rb_rounding *rounding, struct rb_allowed x);

/* (1 - z)*n + z*h, in that form or as n + z*(h - n). */
struct rb_allowed rb_allowed_blend(const struct rb_rounding *rounding, struct rb_allowed z,
                                   struct rb_allowed n, struct rb_allowed h);

/* What dynamic int8 may do to the weights of a matrix. Zeros for any other kernel. */
struct rb_weight_allowance {
    double each;
    double gain; /* A share that all are off by together. */
};

struct rb_weight_allowance rb_weight_allowance_of(const struct rb_rounding *rounding,
                                                  struct rb_matrix whole);

/* matrix in[i] + bias for `count` dense vectors, stored. Dynamic int8 may give them all one scale.
 * `bias` may be NULL. Free it. */
struct rb_allowed *rb_allowed_product(const struct rb_rounding *rounding, struct rb_matrix matrix,
                                      struct rb_weight_allowance weights, const float *bias,
                                      const struct rb_allowed *in, size_t count);

/* An output as it should be, and how far from that it may lie. */
struct rb_limit {
    double expected;
    double rounding, beyond; /* The last rounding, and what the allowance adds to it. */
};

/* The limit of an output that may be `factor` allowances off. */
struct rb_limit rb_limit_of(const struct rb_rounding *rounding, struct rb_allowed x, double factor);

#endif
