#include "blas/product.h"

#include "blas/cores.h"

#include <cblas.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

static void multiply(struct matrix out, struct matrix left, enum CBLAS_TRANSPOSE left_form,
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

void product_forward(struct matrix out, struct matrix in, struct matrix weight, enum store store) {
    multiply(out, in, CblasNoTrans, weight, CblasTrans, store);
}

void product_input_gradient(struct matrix d_in, struct matrix d_out, struct matrix weight,
                            enum store store) {
    multiply(d_in, d_out, CblasNoTrans, weight, CblasNoTrans, store);
}

void product_weight_gradient(struct matrix d_weight, struct matrix d_out, struct matrix in,
                             enum store store) {
    multiply(d_weight, d_out, CblasTrans, in, CblasNoTrans, store);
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
