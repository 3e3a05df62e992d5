/* The cells that one primitive computes, and the dimensions of its tensors. */
#ifndef ONEDNN_SHAPE_H
#define ONEDNN_SHAPE_H

#include "common/tensors.h"
#include "onednn/compat.h"
#include "onednn/faults.h"

enum phase { FORWARD, BACKWARD, PHASES };

/* Consecutive cells: several layers of one direction, or both directions of one layer. */
struct stack {
    size_t first_cell, layers, directions;
    size_t input_width, output_width;
    dnnl_rnn_direction_t direction;
    bool reads_x, writes_y; /* Whether it is at that end of the network. */
};

/* Consecutive steps with the same active rows. Its tokens form a dense tensor. */
struct run {
    size_t first_token, steps, rows;
};

/* In PyTorch's order a cell's weight is [gates][outputs][inputs]. A bias has one input. */
struct weight_shape {
    size_t gates, outputs, inputs;
    size_t input_stride; /* The elements from one input to the next, when INPUT_MAJOR. */
};

enum arrangement {
    CHOSEN_BY_PRIMITIVE,
    OUTPUT_MAJOR, /* PyTorch's order: ldgoi. */
    INPUT_MAJOR,  /* The only one that oneDNN takes for gradients: ldigo. */
};

static inline size_t phase_count(const struct rb_problem *problem) {
    return problem->pass == RB_TRAIN ? PHASES : 1;
}

static inline size_t stack_cells(const struct stack *stack) {
    return stack->layers * stack->directions;
}

static inline bool is_weight(enum slot slot) {
    return slot >= WEIGHTS_LAYER && slot <= BIAS;
}

static inline bool is_matrix(enum slot slot) {
    return slot == WEIGHTS_LAYER || slot == WEIGHTS_ITER || slot == WEIGHTS_PROJECTION;
}

/* Whether oneDNN works on packed copies of the sequences, one cell at a time. It has no lengths,
 * its AUGRU only walks forward, and it cannot always add two directions. */
static inline bool works_packed(const struct rb_problem *problem) {
    return problem->lengths || (has_attention(problem) && problem->direction != RB_FWD) ||
           direction_sum_is_faulty(problem);
}

/* Whether oneDNN writes y, dx and the final states elsewhere than in the caller's tensors. */
static inline bool copies_outputs(const struct rb_problem *problem) {
    return works_packed(problem) || problem->req == RB_ADD;
}

bool has_slot(const struct rb_problem *problem, enum slot slot);

/* Of its value. Every gradient is fp32. */
enum rb_dtype slot_type(const struct rb_problem *problem, enum slot slot);

struct weight_shape weight_shape_of(const struct rb_problem *problem, const struct stack *stack,
                                    enum slot slot);

dnnl_status_t weight_layout_create(layout **created, const struct rb_problem *problem,
                                   const struct stack *stack, enum slot slot, enum rb_dtype dtype,
                                   enum arrangement arrangement);

/* The layout of a sequence, a state or the attention, or of its gradient. */
dnnl_status_t data_layout_create(layout **created, const struct rb_problem *problem,
                                 const struct stack *stack, struct run run, enum slot slot,
                                 bool gradient);

/* The parameter behind any weight slot but BIAS. */
enum parameter parameter_of(enum slot slot);

/* Where oneDNN keeps a gate of PyTorch's: its GRUs have z before r. */
size_t gate_position(const struct rb_problem *problem, size_t gate);

/* Which row of oneDNN's one bias a gate's BIAS_IH or BIAS_HH is a term of. */
size_t bias_position(const struct rb_problem *problem, enum parameter bias, size_t gate);

#endif
