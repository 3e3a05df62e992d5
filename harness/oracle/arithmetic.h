/* The oracle's operations. Each is exact to fp64 when `noise` is NULL, and otherwise errs at
 * random by as much as fp32 would, or rounds as a narrower type does. */
#ifndef RB_ORACLE_ARITHMETIC_H
#define RB_ORACLE_ARITHMETIC_H

#include "base/rng.h"
#include "data/precision.h"

#define RB_FP32_ROUNDING 0x1p-24

/* The error of an approximate activation at x: a square wave or, without an amplitude, one that
 * grows to `gain` as the activation saturates. Unlike rounding, it is the same whenever x is, and
 * so does not average out. */
struct rb_activation_noise {
    double amplitude, frequency, phase, gain;
};

struct rb_noise {
    struct rb_rng rng;
    const struct rb_precision *precision; /* NULL for fp32, which needs no grid. */
    const struct rb_precision *of_states; /* If not NULL, fp32 rounds each new h to this. */
    /* Values really are rounded, since a state then stalls as no random error makes it. Each run
     * scales them by this first, and so rounds them to other places. */
    double grid;
    double weight_error; /* A share that all weights are off by, if they get rounded too. */
    size_t rows;         /* Of one step. */
    struct rb_activation_noise of_sigmoid, of_tanh;
};

/* A matrix of weights, or some consecutive rows of one. */
struct rb_matrix {
    const float *values;
    size_t rows, columns;
    uint32_t threads; /* This many threads may share its rows in a large product. */
    bool squared;     /* rb_add_product takes the square of each weight. */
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

/* Copies the first `width` units of each vector. */
static inline void rb_copy_vectors(struct rb_vectors to, struct rb_vectors from, size_t width) {
    for (size_t i = 0; i < to.count; i++)
        for (size_t unit = 0; unit < width; unit++)
            to.values[i * to.stride + unit] = from.values[i * from.stride + unit];
}

static inline struct rb_matrix rb_rows_of(struct rb_matrix matrix, size_t first, size_t count) {
    matrix.values += first * matrix.columns;
    matrix.rows = count;
    return matrix;
}

static inline bool rb_is_narrow(const struct rb_noise *noise) {
    return noise != NULL && noise->precision != NULL;
}

static inline double rb_rounded(struct rb_noise *noise, double value) {
    if (rb_is_narrow(noise))
        return rb_round_to(noise->precision, value * noise->grid) / noise->grid;
    return noise == NULL ? value : value * (1 + RB_FP32_ROUNDING * rb_rng_signed(&noise->rng));
}

/* What fp32 makes of a value that a sum of so many terms starts from, as in a GEMM with beta = 1.
 * However small the terms, each addition rounds at that value's size, whose ulp is 1.44 roundings
 * on average. */
static inline double rb_summed_onto(struct rb_noise *noise, double value, size_t terms) {
    if (noise == NULL || rb_is_narrow(noise))
        return rb_rounded(noise, value);
    const double roundings = fmax(1, 0.72 * sqrt((double)terms));
    return value * (1 + roundings * RB_FP32_ROUNDING * rb_rng_signed(&noise->rng));
}

/* Adds the error of a sigmoid or tanh, which vector libraries bound by the ulp of 1, not of the
 * result. Those that clamp a rational function also stop short of saturation, always on the same
 * side, so that error does not average out: Eigen's tanh ends 4 ulp below 1. */
static inline double rb_activated(struct rb_noise *noise, double value, double least) {
    if (noise == NULL)
        return value;
    if (rb_is_narrow(noise)) {
        const double nearest = rb_round_to(noise->precision, value);
        return fabs(nearest) == 1 ? nearest : rb_rounded(noise, value + RB_FP32_ROUNDING);
    }
    const double short_by = 2 * RB_FP32_ROUNDING * (1 - least);
    return fmax(least + short_by, fmin(value, 1 - short_by)) +
           2 * RB_FP32_ROUNDING * rb_rng_signed(&noise->rng);
}

/* `centred` is the activation's value, mapped onto -1 to 1. */
static inline double rb_activation_error(const struct rb_activation_noise *error, double x,
                                         double centred) {
    if (error->amplitude == 0)
        return error->gain * centred;
    const double angle = error->frequency * fmax(-1e6, fmin(x, 1e6)) + error->phase;
    return cos(angle) < 0 ? -error->amplitude : error->amplitude;
}

static inline double rb_noisy_sigmoid(struct rb_noise *noise, double x) {
    const double value = rb_activated(noise, 1 / (1 + exp(-rb_rounded(noise, x))), 0);
    return noise == NULL ? value
                         : value + rb_activation_error(&noise->of_sigmoid, x, 2 * value - 1);
}

/* Computes tanh through exp(), which is far faster, wherever that loses only a few bits. */
static inline double rb_exact_tanh(double x) {
    return fabs(x) < 1.0 / 32 ? tanh(x) : 1 - 2 / (1 + exp(2 * x));
}

static inline double rb_noisy_tanh(struct rb_noise *noise, double x) {
    const double value = rb_activated(noise, rb_exact_tanh(rb_rounded(noise, x)), -1);
    return noise == NULL ? value : value + rb_activation_error(&noise->of_tanh, x, value);
}

/* A narrow type may store any value, and then loses one that underflows or overflows. */
static inline double rb_narrowly(struct rb_noise *noise, double value) {
    return rb_is_narrow(noise) ? rb_rounded(noise, value) : value;
}

void rb_all_narrowly(struct rb_noise *noise, double *values, size_t count);

/* out[i] += matrix in[i] */
void rb_add_product(struct rb_noise *noise, struct rb_vectors out, struct rb_matrix matrix,
                    struct rb_vectors in);

/* out[i] += transpose(matrix) in[i] */
void rb_add_transposed_product(struct rb_noise *noise, struct rb_vectors out,
                               struct rb_matrix matrix, struct rb_vectors in);

/* out[rows][columns] += the sum of repeats[i] left[i] transpose(right[i]) */
void rb_add_outer_products(struct rb_noise *noise, double *out, size_t rows, size_t columns,
                           struct rb_vectors left, struct rb_vectors right, const double *repeats);

#endif
