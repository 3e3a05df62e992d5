#include "blas/kernels.h"

const struct gates gates_baseline = {"baseline", apply, add_rows};
