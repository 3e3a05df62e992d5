#include "blas/kernels.h"

const struct gates gates_avx2 = {"avx2", apply, add_rows};
