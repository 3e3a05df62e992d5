/* The context of the blas plugin: a planned problem and its buffers.
 *
 * Every sequence, the tapes included, has its tokens in one order: the caller's, so that products
 * work on the caller's tensors in any layout, or with lengths the packed one. All are fp32: the
 * inputs and y of another type are copied. */
#ifndef BLAS_NETWORK_H
#define BLAS_NETWORK_H

#include "blas/gates.h"
#include "blas/team.h"
#include "common/packing.h"
#include "common/tensors.h"

/* What a cell computes for each token. Training keeps a tape for every cell. Inference has one for
 * each subteam, without `previous`, and with one step's worth of `inner`. */
struct tape {
    struct matrix gate[MOST_GATES];
    struct matrix inner; /* As in struct gate_block; for a projected LSTM, o*tanh(c'). */
    struct matrix previous[STATE_KINDS];
};

/* The running values of the direction that a subteam walks, or their gradients. */
struct subteam {
    /* The h that a step cannot read in the output of the one before. By turns, since members still
     * read one while others write the next. */
    struct matrix h[2];
    struct matrix c;
    struct matrix bias;        /* As in struct gate_block. */
    struct matrix d_inner;     /* One step. */
    struct matrix d_projected; /* Every token. */
};

struct network {
    struct rb_problem problem;
    const struct gates *gates;
    size_t threads, team_size;
    size_t granted; /* The members that OpenMP gave the last call. */
    struct buffer tables, scratch, workspace;
    struct buffer weights; /* Widened copies, for types other than fp32. */

    struct tensors tensors;
    struct packing packing;
    struct tape *tapes;
    /* [L + 1] each: the input of every layer, then the output of the last; and their gradients. The
     * ends are the caller's tensors unless they are copied. */
    struct matrix *sequences, *d_sequences;
    struct matrix reverse_output; /* RB_BI_SUM: the second term. */
    struct matrix attention;      /* Time-major, and packed with lengths. */
    struct matrix d_attention;    /* A row of partial sums for each member. */
    struct subteam subteams[MOST_SUBTEAMS];
};

/* Lays out the buffers for network->problem. False if memory runs out. */
bool network_allocate(struct network *network);

void network_forward(struct network *network);
void network_backward(struct network *network);

static inline bool network_copies_inputs(const struct network *network) {
    return network->problem.lengths || network->problem.dtype != RB_F32;
}

static inline bool network_copies_output(const struct network *network) {
    return network_copies_inputs(network) || network->problem.req == RB_ADD;
}

/* Points to the bound x and attention, unless they are copied. */
static inline void network_attach_inputs(struct network *network) {
    if (network_copies_inputs(network))
        return;
    network->sequences[0] = network->tensors.x;
    network->attention = network->tensors.attention;
}

#endif
