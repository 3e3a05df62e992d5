/* Matrix products: the only use of OpenBLAS. Any dimension may be 0. */
#ifndef BLAS_PRODUCT_H
#define BLAS_PRODUCT_H

#include "common/matrix.h"

/* out = in weight^T */
void product_forward(struct matrix out, struct matrix in, struct matrix weight, enum store store);

/* d_in = d_out weight */
void product_input_gradient(struct matrix d_in, struct matrix d_out, struct matrix weight,
                            enum store store);

/* d_weight = d_out^T in */
void product_weight_gradient(struct matrix d_weight, struct matrix d_out, struct matrix in,
                             enum store store);

/* Whether OpenBLAS's integers can hold this dimension or stride. */
bool product_accepts(size_t dimension);

/* Makes each later product of this thread, or of its team, run on one thread. */
void product_use_one_thread(void);

const char *product_library_version(void);

/* OpenBLAS's name for the kernels that it chose, and for faster ones on this CPU, or NULL. */
const char *product_core(void);
const char *product_better_core(void);

#endif
