#include "blas/kernels.h"

const struct gate_variant gates_baseline = {"baseline", apply, add_rows};
