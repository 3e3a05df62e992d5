/* The oracle's matrix products, and the noise that models a kernel's rounding in them. */
#include "oracle/arithmetic.h"

#include <glib.h>

#include "base/clones.h"
#include "oracle/gemm.h"

/* With more outputs than this, the RMS of a product is not small by chance. */
enum { FEW_OUTPUTS = 64 };

/* A sum of n terms in fp32 errs about as if each term were off by this much. */
static double summation_error(struct rb_noise *noise, size_t terms) {
    if (rb_is_narrow(noise))
        return noise->precision->unit * rb_rng_signed(&noise->rng);
    return noise == NULL
               ? 0
               : RB_FP32_ROUNDING * (1 + sqrt((double)terms) / 4) * rb_rng_signed(&noise->rng);
}

static double disturbed(struct rb_noise *noise, double term, size_t terms) {
    if (rb_is_narrow(noise))
        return rb_rounded(noise, term) * (1 + noise->weight_error);
    return term * (1 + summation_error(noise, terms));
}

void rb_all_narrowly(struct rb_noise *noise, double *values, size_t count) {
    for (size_t at = 0; rb_is_narrow(noise) && at < count; at++)
        values[at] = rb_rounded(noise, values[at]);
}

/* Points `in` at a noisy copy, which the caller frees. */
static double *disturb(struct rb_noise *noise, struct rb_vectors *in, size_t width) {
    if (noise == NULL)
        return NULL;
    double *copy = g_new(double, (in->count * width));
    for (size_t i = 0; i < in->count; i++)
        for (size_t k = 0; k < width; k++)
            copy[i * width + k] = disturbed(noise, in->values[i * in->stride + k], width);
    *in = (struct rb_vectors){copy, in->count, width};
    return copy;
}

/* A sum in order errs by how far it wanders on its way, which no share of each term tells. */
static double error_in_order(const double *values, const float *weights, size_t stride,
                             size_t terms) {
    double exact = 0;
    float rounded = 0;
    for (size_t k = 0; k < terms; k++) {
        const double term = values[k] * weights[k * stride];
        exact += term;
        rounded = (float)(rounded + term);
    }
    return isfinite(rounded) ? rounded - exact : 0;
}

static void add_errors_in_order(const struct rb_noise *noise, struct rb_vectors out,
                                struct rb_matrix matrix, struct rb_vectors in, bool transposed) {
    const size_t outputs = transposed ? matrix.columns : matrix.rows;
    if (noise == NULL || rb_is_narrow(noise) || outputs > FEW_OUTPUTS)
        return;
    for (size_t v = 0; v < in.count; v++) {
        const double *values = in.values + v * in.stride;
        for (size_t i = 0; i < outputs; i++)
            out.values[v * out.stride + i] +=
                transposed
                    ? error_in_order(values, matrix.values + i, matrix.columns, matrix.rows)
                    : error_in_order(values, rb_rows_of(matrix, i, 1).values, 1, matrix.columns);
    }
}

static void sum_onto(struct rb_noise *noise, struct rb_vectors out, size_t width, size_t terms) {
    if (noise == NULL || rb_is_narrow(noise))
        return;
    for (size_t v = 0; v < out.count; v++)
        for (size_t at = v * out.stride; at < v * out.stride + width; at++)
            out.values[at] = rb_summed_onto(noise, out.values[at], terms);
}

void rb_add_product(struct rb_noise *noise, struct rb_vectors out, struct rb_matrix matrix,
                    struct rb_vectors in) {
    double *copy = disturb(noise, &in, matrix.columns);
    sum_onto(noise, out, matrix.rows, matrix.columns);
    rb_exact_gemm(out, matrix, in);
    add_errors_in_order(noise, out, matrix, in, false);
    g_free(copy);
}

RB_CLONED_FOR("fma")
static void add_scaled(double *restrict out, double factor, const double *restrict in,
                       size_t count) {
    for (size_t k = 0; k < count; k++)
        out[k] += factor * in[k];
}

RB_CLONED_FOR("fma")
static void add_scaled_weights(double *restrict out, double factor, const float *restrict in,
                               size_t count) {
    for (size_t k = 0; k < count; k++)
        out[k] += factor * in[k];
}

void rb_add_transposed_product(struct rb_noise *noise, struct rb_vectors out,
                               struct rb_matrix matrix, struct rb_vectors in) {
    double *copy = disturb(noise, &in, matrix.rows);
    sum_onto(noise, out, matrix.columns, matrix.rows);
    for (size_t first = 0; first < in.count; first += RB_CACHED_VECTORS)
        for (size_t row = 0; row < matrix.rows; row++)
            for (size_t v = first; v < MIN(first + RB_CACHED_VECTORS, in.count); v++)
                add_scaled_weights(out.values + v * out.stride, in.values[v * in.stride + row],
                                   matrix.values + row * matrix.columns, matrix.columns);
    add_errors_in_order(noise, out, matrix, in, true);
    g_free(copy);
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Each term added rounds the whole sum, which may have wandered far above its usual size. */
static void round_running_sums(struct rb_noise *noise, double *sums, size_t count, double terms) {
    for (size_t at = 0; at < count; at++)
        sums[at] *= 1 + RB_FP32_ROUNDING * sqrt(terms) * rb_rng_signed(&noise->rng);
}

void rb_add_outer_products(struct rb_noise *noise, double *out, size_t rows, size_t columns,
                           struct rb_vectors left, struct rb_vectors right, const double *repeats) {
    const double terms = sum_of(repeats, left.count);
    /* A narrow type rounds the sums after each step, and loses small terms that follow a large
     * one. So the order counts, and either is honest. */
    const bool is_narrow = rb_is_narrow(noise);
    const size_t group = is_narrow ? noise->rows : RB_CACHED_VECTORS;
    const bool downwards = is_narrow && rb_rng_below(&noise->rng, 2) == 1;
    for (size_t done = 0; done < left.count; done += group) {
        const size_t first = downwards ? left.count - group - done : done;
        const size_t end = MIN(first + group, left.count);
        for (size_t row = 0; row < rows; row++) {
            for (size_t v = first; v < end; v++) {
                if (repeats[v] == 0)
                    continue;
                const double factor = repeats[v] * left.values[v * left.stride + row];
                add_scaled(out + row * columns,
                           factor * (1 + summation_error(noise, (size_t)terms)),
                           right.values + v * right.stride, columns);
            }
        }
        if (is_narrow)
            rb_all_narrowly(noise, out, rows * columns);
        else if (noise != NULL)
            round_running_sums(noise, out, rows * columns, sum_of(repeats + first, end - first));
    }
}
