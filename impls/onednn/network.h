/* The context of the onednn plugin.
 *
 * A network is a series of levels, each reading the sequence that the one below wrote. A level is
 * one group, except that on packed sequences each direction is a group of its own. A group has one
 * piece, its primitives, for each run of steps. Full-length rows make a single run. */
#ifndef ONEDNN_NETWORK_H
#define ONEDNN_NETWORK_H

#include "common/packing.h"
#include "onednn/scales.h"
#include "onednn/weights.h"

/* The converted weights that a primitive reads, by slot, and the implementation they suit. */
struct weight_set {
    char kernel[32];
    const struct converted *copy[SLOTS];
};

struct piece {
    struct run run; /* No steps until it is built. */
    struct primitive primitive[PHASES];
    struct weight_set weights[PHASES];
    size_t scratchpad_bytes, workspace_bytes;
    void *workspace;
    /* If packed: the states around the run, which backward reads again. */
    struct matrix before[STATE_KINDS], after[STATE_KINDS];
};

struct group {
    struct stack stack;
    size_t level;
    bool reverse; /* Its runs go last to first. An AUGRU's are also turned round in time. */
    struct piece *pieces;
    struct weight_set shared_weights[PHASES]; /* With lengths: what every run is offered first. */
    struct primitive export_gate[SLOTS];      /* One gate of a matrix's gradient, to the caller. */
    struct matrix d_weights[SLOTS];           /* INPUT_MAJOR. All groups use the same memory. */
    struct matrix own_output;                 /* Only if the level has two groups. */
};

/* Stand-ins for the caller's tensors. Those that oneDNN can use directly have none. */
struct stand_ins {
    struct matrix x, y, dx, dy, attention;
    struct matrix initial[STATE_KINDS], final[STATE_KINDS];
    struct matrix d_initial[STATE_KINDS], d_final[STATE_KINDS];
};

/* For RB_ADD: y and the final states, or dx and the gradients of the initial ones. */
struct sums {
    struct primitive sequence, state[STATE_KINDS];
};

struct network {
    uint32_t wanted_threads, threads;
    struct device device;
    struct weights weights;
    struct buffer tables, scratch, workspace;

    struct rb_problem problem;
    struct tensors tensors;
    struct packing packing;
    struct scales scales;
    size_t levels, group_count, run_count, most_runs;
    struct group *groups;
    struct sums sums[PHASES];
    char kernels[96]; /* The names of the implementations that oneDNN chose. */

    struct stand_ins stand_in;
    /* [levels + 1] each: the input of every level, then the output of the last; and gradients. */
    struct matrix *sequences, *d_sequences;
    struct matrix d_own_input, d_own_output; /* For a group that shares its level. */
    struct matrix turned[SLOTS];             /* An AUGRU's run, last step first. */
    void *scratchpad;
};

/* Replaces the plan. */
dnnl_status_t network_plan(struct network *network, const struct rb_problem *problem);
void network_forget_plan(struct network *network);

/* For int8, whose plan builds no pieces: replaces those that were built for other scales. */
dnnl_status_t network_follow_scales(struct network *network);

/* Builds the pieces that the bound lengths need and the last ones did not. */
dnnl_status_t network_follow_lengths(struct network *network);

/* Sizes the buffers for the pieces as built. */
dnnl_status_t network_allocate(struct network *network);

dnnl_status_t network_forward(struct network *network);
dnnl_status_t network_backward(struct network *network);

static inline bool shares_level(const struct network *network) {
    return network->group_count > network->levels;
}

#endif
