/* The exact matrix product, in which the oracle spends most of a large case. */
#ifndef RB_ORACLE_GEMM_H
#define RB_ORACLE_GEMM_H

#include "oracle/arithmetic.h"

/* This many vectors stay in the cache while a matrix passes by. */
enum { RB_CACHED_VECTORS = 32 };

/* out[i] += matrix in[i] */
void rb_exact_gemm(struct rb_vectors out, struct rb_matrix matrix, struct rb_vectors in);

#endif
