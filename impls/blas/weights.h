/* OpenBLAS multiplies fp32 only, so matrices of another type get a widened copy. */
#ifndef BLAS_WEIGHTS_H
#define BLAS_WEIGHTS_H

#include "blas/network.h"

/* Copies the bound matrices. False if memory runs out. */
bool weights_widen(struct network *network);

/* Puts the copies in place of the bound matrices. */
void weights_use_copies(struct network *network);

#endif
