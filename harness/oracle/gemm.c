/* A blocked, vectorised and threaded product of fp32 weights and fp64 vectors. */
#include "oracle/gemm.h"

#include <glib.h>
#include <string.h>

#include "base/clones.h"

/* A block's sums fill most of 16 registers, or of 32 wide ones. */
enum { BLOCK_VECTORS = 4, BLOCK_ROWS = 3, WIDE_BLOCK_ROWS = 6 };
enum { THREAD_MULTIPLICATIONS = 1 << 22, MOST_THREADS = 16 };
/* For shorter rows, wide vectors do not repay the cost of adding up their lanes. */
enum { LONG_ROW = 64 };

struct block {
    const double *vectors[BLOCK_VECTORS];
    const float *rows[WIDE_BLOCK_ROWS];
    double dots[BLOCK_VECTORS][WIDE_BLOCK_ROWS];
};

#define FOR_EACH_PAIR(v, r, height)                                                                \
    _Pragma("GCC unroll 4") for (size_t v = 0; (v) < BLOCK_VECTORS; (v)++)                         \
        _Pragma("GCC unroll 6") for (size_t r = 0; (r) < (height); (r)++)

/* Defines a function that fills in a block's dots, `count` columns at a time. The last arguments
 * list that many elements of `w`. Either value of `squared` gets a loop of its own. */
#define DEFINE_DOTS(name, attributes, height, count, ...)                                          \
    __attribute__((always_inline)) static inline void name##_as(struct block *block, size_t width, \
                                                                bool squared) {                    \
        typedef double lanes __attribute__((vector_size((count) * sizeof(double))));               \
        lanes sums[BLOCK_VECTORS][(height)] = {0};                                                 \
        size_t k = 0;                                                                              \
        for (; k + (count) <= width; k += (count)) {                                               \
            FOR_EACH_PAIR(v, r, height) {                                                          \
                const float *w = block->rows[r] + k;                                               \
                const lanes weights = {__VA_ARGS__};                                               \
                lanes x;                                                                           \
                memcpy(&x, block->vectors[v] + k, sizeof x);                                       \
                sums[v][r] += x * (squared ? weights * weights : weights);                         \
            }                                                                                      \
        }                                                                                          \
        FOR_EACH_PAIR(v, r, height) {                                                              \
            double dot = 0;                                                                        \
            for (size_t lane = 0; lane < (count); lane++)                                          \
                dot += sums[v][r][lane];                                                           \
            for (size_t tail = k; tail < width; tail++)                                            \
                dot += block->vectors[v][tail] * block->rows[r][tail] *                            \
                       (squared ? block->rows[r][tail] : 1);                                       \
            block->dots[v][r] = dot;                                                               \
        }                                                                                          \
    }                                                                                              \
    attributes static void name(struct block *block, size_t width, bool squared) {                 \
        if (squared)                                                                               \
            name##_as(block, width, true);                                                         \
        else                                                                                       \
            name##_as(block, width, false);                                                        \
    }                                                                                              \
    G_STATIC_ASSERT((count) <= LONG_ROW)

DEFINE_DOTS(dots_by_four, RB_CLONED_FOR("fma"), BLOCK_ROWS, 4, w[0], w[1], w[2], w[3]);
DEFINE_DOTS(dots_by_eight, RB_FOR_WIDE_VECTORS, WIDE_BLOCK_ROWS, 8, w[0], w[1], w[2], w[3], w[4],
            w[5], w[6], w[7]);

static size_t block_rows_for(struct rb_matrix matrix) {
    return matrix.columns >= LONG_ROW && rb_has_wide_vectors() ? WIDE_BLOCK_ROWS : BLOCK_ROWS;
}

/* A block that hangs over an edge repeats the last vector or row and drops the extra sums. */
static void add_block(struct rb_vectors out, struct rb_matrix matrix, struct rb_vectors in,
                      size_t first_vector, size_t first_row) {
    const size_t height = block_rows_for(matrix);
    struct block block;
    for (size_t v = 0; v < BLOCK_VECTORS; v++)
        block.vectors[v] = in.values + MIN(first_vector + v, in.count - 1) * in.stride;
    for (size_t r = 0; r < height; r++)
        block.rows[r] = matrix.values + MIN(first_row + r, matrix.rows - 1) * matrix.columns;
    if (height == WIDE_BLOCK_ROWS)
        dots_by_eight(&block, matrix.columns, matrix.squared);
    else
        dots_by_four(&block, matrix.columns, matrix.squared);
    for (size_t v = 0; v < BLOCK_VECTORS && first_vector + v < in.count; v++)
        for (size_t r = 0; r < height && first_row + r < matrix.rows; r++)
            out.values[(first_vector + v) * out.stride + first_row + r] += block.dots[v][r];
}

/* One thread's rows of a product. */
struct share {
    struct rb_vectors out, in;
    struct rb_matrix matrix;
    GThread *thread;
};

static void *multiply(void *pointer) {
    const struct share *share = pointer;
    const size_t count = share->in.count, height = block_rows_for(share->matrix);
    for (size_t first = 0; first < count; first += RB_CACHED_VECTORS)
        for (size_t row = 0; row < share->matrix.rows; row += height)
            for (size_t v = first; v < MIN(first + RB_CACHED_VECTORS, count); v += BLOCK_VECTORS)
                add_block(share->out, share->matrix, share->in, v, row);
    return NULL;
}

void rb_exact_gemm(struct rb_vectors out, struct rb_matrix matrix, struct rb_vectors in) {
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
}
