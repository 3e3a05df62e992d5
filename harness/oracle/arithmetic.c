#include "oracle/arithmetic.h"

#include <glib.h>
#include <string.h>

#include "base/clones.h"

enum { LANES = 4, BLOCK_VECTORS = 4, BLOCK_ROWS = 3, CACHED_VECTORS = 32 };
enum { THREAD_MULTIPLICATIONS = 1 << 22, MOST_THREADS = 16 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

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

G_ALWAYS_INLINE static inline void sum_block(const double *const vectors[BLOCK_VECTORS],
                                             const float *const rows[BLOCK_ROWS], size_t width,
                                             bool squared, double dots[BLOCK_VECTORS][BLOCK_ROWS]) {
    lanes sums[BLOCK_VECTORS][BLOCK_ROWS] = {0};
    size_t k = 0;
    for (; k + LANES <= width; k += LANES) {
#pragma GCC unroll 12
        for (size_t pair = 0; pair < BLOCK_VECTORS * BLOCK_ROWS; pair++) {
            const size_t v = pair / BLOCK_ROWS, r = pair % BLOCK_ROWS;
            const float *w = rows[r] + k;
            lanes x;
            memcpy(&x, vectors[v] + k, sizeof x);
            const lanes weights = {w[0], w[1], w[2], w[3]};
            sums[v][r] += x * (squared ? weights * weights : weights);
        }
    }
#pragma GCC unroll 12
    for (size_t pair = 0; pair < BLOCK_VECTORS * BLOCK_ROWS; pair++) {
        const size_t v = pair / BLOCK_ROWS, r = pair % BLOCK_ROWS;
        dots[v][r] = sums[v][r][0] + sums[v][r][1] + sums[v][r][2] + sums[v][r][3];
        for (size_t tail = k; tail < width; tail++)
            dots[v][r] += vectors[v][tail] * rows[r][tail] * (squared ? rows[r][tail] : 1);
    }
}

/* Each branch gets a loop of its own. */
RB_CLONED_FOR("fma")
static void dot_block(const double *const vectors[BLOCK_VECTORS],
                      const float *const rows[BLOCK_ROWS], size_t width, bool squared,
                      double dots[BLOCK_VECTORS][BLOCK_ROWS]) {
    if (squared)
        sum_block(vectors, rows, width, true, dots);
    else
        sum_block(vectors, rows, width, false, dots);
}

/* A block that hangs over an edge repeats the last vector or row and drops the extra sums. */
static void add_block(struct rb_vectors out, struct rb_matrix matrix, struct rb_vectors in,
                      size_t first_vector, size_t first_row) {
    const double *vectors[BLOCK_VECTORS];
    const float *rows[BLOCK_ROWS];
    double dots[BLOCK_VECTORS][BLOCK_ROWS];
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        vectors[v] = in.values + MIN(first_vector + v, in.count - 1) * in.stride;
    for (size_t r = 0; r < BLOCK_ROWS; r++)
        rows[r] = matrix.values + MIN(first_row + r, matrix.rows - 1) * matrix.columns;
    dot_block(vectors, rows, matrix.columns, matrix.squared, dots);
    for (size_t v = 0; v < BLOCK_VECTORS && first_vector + v < in.count; v++)
        for (size_t r = 0; r < BLOCK_ROWS && first_row + r < matrix.rows; r++)
            out.values[(first_vector + v) * out.stride + first_row + r] += dots[v][r];
}

/* One thread's rows of a product. */
struct share {
    struct rb_vectors out, in;
    struct rb_matrix matrix;
    GThread *thread;
};

static void *multiply(void *pointer) {
    const struct share *share = pointer;
    const size_t count = share->in.count;
    for (size_t first = 0; first < count; first += CACHED_VECTORS)
        for (size_t row = 0; row < share->matrix.rows; row += BLOCK_ROWS)
            for (size_t v = first; v < MIN(first + CACHED_VECTORS, count); v += BLOCK_VECTORS)
                add_block(share->out, share->matrix, share->in, v, row);
    return NULL;
}

void rb_add_product(struct rb_noise *noise, struct rb_vectors out, struct rb_matrix matrix,
                    struct rb_vectors in) {
    double *copy = disturb(noise, &in, matrix.columns);
    const size_t worthwhile = in.count * matrix.rows * matrix.columns / THREAD_MULTIPLICATIONS;
    const size_t threads = CLAMP(MIN(worthwhile, matrix.threads), 1, MOST_THREADS);
    struct share shares[MOST_THREADS];
    for (size_t i = threads; i-- > 0;) {
        const size_t first = matrix.rows * i / threads, end = matrix.rows * (i + 1) / threads;
        shares[i] =
            (struct share){rb_from_unit(out, first), in, rb_rows_of(matrix, first, end - first)};
        if (i > 0)
            shares[i].thread = g_thread_try_new(NULL, multiply, &shares[i], NULL);
        if (shares[i].thread == NULL)
            multiply(&shares[i]);
    }
    for (size_t i = 1; i < threads; i++)
        if (shares[i].thread != NULL)
            g_thread_join(shares[i].thread);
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
    for (size_t first = 0; first < in.count; first += CACHED_VECTORS)
        for (size_t row = 0; row < matrix.rows; row++)
            for (size_t v = first; v < MIN(first + CACHED_VECTORS, in.count); v++)
                add_scaled_weights(out.values + v * out.stride, in.values[v * in.stride + row],
                                   matrix.values + row * matrix.columns, matrix.columns);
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
    const size_t group = is_narrow ? noise->rows : CACHED_VECTORS;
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
