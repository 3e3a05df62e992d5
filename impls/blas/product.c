#include "blas/product.h"

#include "blas/cores.h"

#include <cblas.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

/* For each sgemm, OpenBLAS copies the weights into panels, which for a few rows takes longer than
 * the product. So such a product goes to it in slices of the weight's rows, which it multiplies
 * where they lie: in its kernels for small matrices if it has them, or else with sgemv. */
enum {
    MOST_ROWS_FOR_SMALL_KERNELS = 32,
    MOST_SMALL_PRODUCT = 100 * 100 * 100, /* OpenBLAS's limits for those kernels: multiply-adds, */
    MOST_SMALL_OUTPUT = 1200,             /* and elements of the result. */
    PANEL_ROWS = 8,                       /* sgemm wins with one full panel, and from 12 rows on. */
    MOST_ROWS_FOR_SGEMV = 11,
    SGEMV_SLICE_FLOATS = 6 << 10, /* A slice stays in the first cache from one row to the next. */
    LEAST_SLICE = 8,
};

static bool has_small_kernels;

__attribute__((constructor)) static void look_for_small_kernels(void) {
    has_small_kernels = core_has_small_kernels(openblas_get_corename());
}

static void call_blas(struct matrix out, struct matrix left, enum CBLAS_TRANSPOSE left_form,
                      struct matrix right, enum CBLAS_TRANSPOSE right_form, enum store store) {
    const size_t depth = left_form == CblasTrans ? left.rows : left.columns;
    const float beta = store == ACCUMULATE ? 1 : 0;
    if (out.rows == 0 || out.columns == 0)
        return;
    if (depth == 0) {
        matrix_store(out, (struct matrix){0}, store);
    } else if (out.rows == 1 && left_form == CblasNoTrans) {
        cblas_sgemv(CblasRowMajor, right_form == CblasTrans ? CblasNoTrans : CblasTrans,
                    (blasint)right.rows, (blasint)right.columns, 1, right.data,
                    (blasint)right.stride, left.data, 1, beta, out.data, 1);
    } else {
        cblas_sgemm(CblasRowMajor, left_form, right_form, (blasint)out.rows, (blasint)out.columns,
                    (blasint)depth, 1, left.data, (blasint)left.stride, right.data,
                    (blasint)right.stride, beta, out.data, (blasint)out.stride);
    }
}

struct slicing {
    size_t weight_rows, batch_rows; /* In one call. */
};

/* Whole vectors of results where there is room for them. */
static size_t rounded_slice(size_t most) {
    return most < 2 * LEAST_SLICE ? LEAST_SLICE : most - most % (2 * (size_t)LEAST_SLICE);
}

static struct slicing slicing_for(size_t rows, struct matrix weight) {
    const struct slicing whole = {weight.rows, rows};
    if (rows <= 1 || weight.columns == 0)
        return whole;
    if (has_small_kernels && rows <= MOST_ROWS_FOR_SMALL_KERNELS) {
        const size_t by_work = MOST_SMALL_PRODUCT / rows / weight.columns;
        const size_t by_output = MOST_SMALL_OUTPUT / rows;
        if (by_work >= LEAST_SLICE)
            return (struct slicing){rounded_slice(by_work < by_output ? by_work : by_output), rows};
    }
    if (rows > MOST_ROWS_FOR_SGEMV || rows == PANEL_ROWS)
        return whole;
    return (struct slicing){rounded_slice(SGEMV_SLICE_FLOATS / weight.columns), 1};
}

/* A slice of the weight makes some columns of `out` if it is transposed, and otherwise adds what
 * some columns of `in` give to all of it. */
static void multiply_by_weight(struct matrix out, struct matrix in, struct matrix weight,
                               enum CBLAS_TRANSPOSE form, enum store store) {
    if (weight.rows == 0) {
        call_blas(out, in, CblasNoTrans, weight, form, store);
        return;
    }
    const struct slicing slicing = slicing_for(out.rows, weight);
    for (size_t first = 0; first < weight.rows; first += slicing.weight_rows) {
        const size_t left = weight.rows - first;
        const struct span slice = {first, left < slicing.weight_rows ? left : slicing.weight_rows};
        const struct matrix part = matrix_rows(weight, slice);
        for (struct span rows = {0, slicing.batch_rows}; rows.first < out.rows;
             rows.first += rows.count) {
            const struct matrix to = matrix_rows(out, rows), from = matrix_rows(in, rows);
            if (form == CblasTrans)
                call_blas(matrix_columns(to, slice), from, CblasNoTrans, part, form, store);
            else
                call_blas(to, matrix_columns(from, slice), CblasNoTrans, part, form,
                          first == 0 ? store : ACCUMULATE);
        }
    }
}

void product_forward(struct matrix out, struct matrix in, struct matrix weight, enum store store) {
    multiply_by_weight(out, in, weight, CblasTrans, store);
}

void product_input_gradient(struct matrix d_in, struct matrix d_out, struct matrix weight,
                            enum store store) {
    multiply_by_weight(d_in, d_out, weight, CblasNoTrans, store);
}

void product_weight_gradient(struct matrix d_weight, struct matrix d_out, struct matrix in,
                             enum store store) {
    call_blas(d_weight, d_out, CblasTrans, in, CblasNoTrans, store);
}

bool product_accepts(size_t dimension) {
    return dimension <= (sizeof(blasint) == sizeof(int32_t) ? INT32_MAX : INT64_MAX);
}

void product_use_one_thread(void) {
    /* The OpenMP build follows the OpenMP count; the pthread build has its own. */
    if (openblas_get_parallel() == OPENBLAS_THREAD)
        openblas_set_num_threads(1);
    omp_set_num_threads(1);
}

const char *product_library_version(void) {
    static const char *const threading[] = {
        [OPENBLAS_SEQUENTIAL] = "sequential",
        [OPENBLAS_THREAD] = "pthread",
        [OPENBLAS_OPENMP] = "OpenMP",
    };
    static char text[256];
    (void)snprintf(text, sizeof text, "%s, core %s, %s build", openblas_get_config(),
                   openblas_get_corename(), threading[openblas_get_parallel()]);
    return text;
}

const char *product_core(void) {
    return openblas_get_corename();
}

static enum vector_level cpu_level(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl"))
        return LEVEL_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return LEVEL_AVX2;
#endif
    return BEFORE_AVX2;
}

const char *product_better_core(void) {
    return better_core(product_core(), cpu_level());
}
