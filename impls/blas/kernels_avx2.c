#include "blas/kernels.h"

const struct gate_variant gates_avx2 = {"avx2", apply, add_rows};
