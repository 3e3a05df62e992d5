#include "blas/gates.h"

static const struct gate_variant *best_variant(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return &gates_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &gates_avx2;
#endif
    return &gates_baseline;
}

void gates_apply(enum gate_kernel kernel, const struct gate_block *block) {
    best_variant()->apply(kernel, block);
}

const char *gates_instruction_set(void) {
    return best_variant()->instruction_set;
}

void gates_sum_rows(struct matrix total, struct matrix terms, enum store store) {
    /* Partial sums keep the rounding error of many thousands of rows small. */
    enum { ROWS_AT_ONCE = 64 };
    if (store == OVERWRITE)
        matrix_zero(total);
    for (size_t top = 0; top < terms.rows; top += ROWS_AT_ONCE) {
        const size_t rest = terms.rows - top;
        const struct span rows = {top, rest < ROWS_AT_ONCE ? rest : ROWS_AT_ONCE};
        best_variant()->add_rows(total, matrix_rows(terms, rows));
    }
}
