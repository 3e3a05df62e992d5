#include "blas/kernels.h"

const struct gate_variant gates_avx512 = {"avx512", apply, add_rows};
