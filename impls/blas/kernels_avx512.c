#include "blas/kernels.h"

const struct gates gates_avx512 = {"avx512", apply, add_rows};
