/* The element-wise arithmetic between the matrix products, vectorised for the CPU it runs on. */
#ifndef BLAS_GATES_H
#define BLAS_GATES_H

#include "common/matrix.h"

enum { MOST_GATES = 4 };

/* Forward kernels turn the products in `gate` into activations. Backward kernels turn those into
 * the gradients of the products. A classic GRU has a product in the middle of its step, and so two
 * kernels each way.
 *
 * With any of the options below, forward leaves each gate's sum instead, and whoever needs the
 * activation computes it again: an activation does not tell whether its sum was clipped. */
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
    ATTENTION_BACKWARD, /* Before the GRU's own. */
    GRU_BACKWARD,
    CLASSIC_UPDATE_BACKWARD,
    CLASSIC_RESET_BACKWARD,
};

struct cell_options {
    bool any;
    bool relu;             /* In place of an LSTM's or a GRU's tanh. */
    float hard_slope;      /* Of the hard sigmoid, or 0 for the logistic function. */
    float clip, cell_clip; /* Infinite for none. */
};

/* Some rows and units of one step. Biases and peepholes have a row for each gate. */
struct gate_block {
    size_t rows, units;
    bool training; /* Forward leaves what backward needs in `gate` and `inner`. */
    struct cell_options options;
    struct matrix gate[MOST_GATES];
    struct matrix inner;    /* GRU: u_n, then its gradient. Classic GRU: r*h. */
    struct matrix previous; /* The state entering the step: a GRU's h; for backward, an LSTM's c. */
    struct matrix h;        /* Forward: h' before any projection. Backward: its gradient. */
    struct matrix c;        /* Forward: c, updated in place. Backward: its gradient, likewise. */
    struct matrix d_inner;  /* Classic GRU: the gradient of r*h. */
    struct matrix bias;     /* b_ih + b_hh. A GRU has n's b_hh apart, in a fourth row. */
    struct matrix peephole, d_peephole;
    const float *attention; /* [rows]; AUGRU only */
    float *d_attention;     /* [rows]; these units' part is added to it */
};

/* The kernels for one instruction set. */
struct gates {
    const char *instruction_set;
    void (*apply)(enum gate_kernel kernel, const struct gate_block *block);
    /* Adds the rows of `terms` to the single row of `total`. */
    void (*add_rows)(struct matrix total, struct matrix terms);
};

extern const struct gates gates_baseline, gates_avx2, gates_avx512;

/* The widest that the CPU has, up to the one named, if any. NULL if none has that name. */
const struct gates *gates_choose(const char *widest);

/* The names of that one and of each narrower one that the CPU has, and then NULL. */
const char *const *gates_paths(const char *widest);

#endif
