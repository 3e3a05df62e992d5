/* The oracle's operations. Each is exact to fp64 when `noise` is NULL, and otherwise errs at
 * random by as much as fp32 would. */
#ifndef RB_ORACLE_ARITHMETIC_H
#define RB_ORACLE_ARITHMETIC_H

#include "base/rng.h"

#define RB_FP32_ROUNDING 0x1p-24

/* A matrix of weights, or some consecutive rows of one. */
struct rb_matrix {
    const float *values;
    size_t rows, columns;
    uint32_t threads; /* As many may share its rows in a large product. */
};

/* `count` vectors, `stride` apart. */
struct rb_vectors {
    double *values;
    size_t count, stride;
};

static inline struct rb_vectors rb_from_unit(struct rb_vectors vectors, size_t unit) {
    vectors.values += unit;
    return vectors;
}

static inline struct rb_matrix rb_rows_of(struct rb_matrix matrix, size_t first, size_t count) {
    return (struct rb_matrix){matrix.values + first * matrix.columns, count, matrix.columns,
                              matrix.threads};
}

static inline double rb_rounded(struct rb_rng *noise, double value) {
    return noise == NULL ? value : value * (1 + RB_FP32_ROUNDING * rb_rng_signed(noise));
}

/* Vector libraries bound these two by the ulp of 1, not of the result. Those that clamp a rational
 * function also stop short of saturation, always on the same side, so that error does not average
 * out: Eigen's tanh ends 4 ulp below 1. */
static inline double rb_activated(struct rb_rng *noise, double value, double least) {
    if (noise == NULL)
        return value;
    const double short_by = 2 * RB_FP32_ROUNDING * (1 - least);
    return fmax(least + short_by, fmin(value, 1 - short_by)) +
           2 * RB_FP32_ROUNDING * rb_rng_signed(noise);
}

static inline double rb_sigmoid(struct rb_rng *noise, double x) {
    return rb_activated(noise, 1 / (1 + exp(-rb_rounded(noise, x))), 0);
}

/* Through exp(), which is far faster, wherever that loses no more than a few bits. */
static inline double rb_exact_tanh(double x) {
    return fabs(x) < 1.0 / 32 ? tanh(x) : 1 - 2 / (1 + exp(2 * x));
}

static inline double rb_tanh(struct rb_rng *noise, double x) {
    return rb_activated(noise, rb_exact_tanh(rb_rounded(noise, x)), -1);
}

/* out[i] += matrix in[i] */
void rb_add_product(struct rb_rng *noise, struct rb_vectors out, struct rb_matrix matrix,
                    struct rb_vectors in);

/* out[i] += transpose(matrix) in[i] */
void rb_add_transposed_product(struct rb_rng *noise, struct rb_vectors out, struct rb_matrix matrix,
                               struct rb_vectors in);

/* out[rows][columns] += the sum of repeats[i] left[i] transpose(right[i]) */
void rb_add_outer_products(struct rb_rng *noise, double *out, size_t rows, size_t columns,
                           struct rb_vectors left, struct rb_vectors right, const double *repeats);

#endif
