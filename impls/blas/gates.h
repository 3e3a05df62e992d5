/* The element-wise arithmetic between the matrix products, vectorised for the CPU it runs on. */
#ifndef BLAS_GATES_H
#define BLAS_GATES_H

#include "common/matrix.h"

enum { MOST_GATES = 4 };

/* Forward kernels turn the products in `gate` into activations. Backward kernels turn those into
 * the gradients of the products. A classic GRU has a product in the middle of its step, and so two
 * kernels each way. */
enum gate_kernel {
    TANH_FORWARD,
    RELU_FORWARD,
    LSTM_FORWARD,
    PEEPHOLE_FORWARD,
    GRU_FORWARD,
    CLASSIC_RESET_FORWARD,
    CLASSIC_UPDATE_FORWARD,
    TANH_BACKWARD,
    RELU_BACKWARD,
    LSTM_BACKWARD,
    PEEPHOLE_BACKWARD,
    GRU_BACKWARD,
    CLASSIC_UPDATE_BACKWARD,
    CLASSIC_RESET_BACKWARD,
};

/* Some rows and units of one step. Each pointer is at the first of these units, and rows lie
 * `stride` apart, as do the gates within a bias or peephole. */
struct gate_block {
    size_t rows, units, stride;
    float *gate[MOST_GATES];
    float *inner;          /* GRU: u_n, then its gradient. Classic GRU: r*h. */
    const float *previous; /* The state entering the step: h for a GRU; c for an LSTM's backward. */
    float *h;              /* Forward: h' before any projection. Backward: its gradient. */
    float *c;              /* Forward: c, updated in place. Backward: its gradient, likewise. */
    const float *d_inner;  /* Classic GRU: the gradient of r*h. */
    const float *bias_ih, *bias_hh, *peephole;
    float *d_peephole;
};

void gates_apply(enum gate_kernel kernel, const struct gate_block *block);

/* Stores the sum of the rows of `terms` in the single row of `total`. */
void gates_sum_rows(struct matrix total, struct matrix terms, enum store store);

const char *gates_instruction_set(void);

#endif
