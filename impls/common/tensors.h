/* A call's tensors as matrices, found in one pass. A cell is one layer and direction, numbered
 * layer*D + direction. */
#ifndef COMMON_TENSORS_H
#define COMMON_TENSORS_H

#include "common/buffer.h"

#include <rnnbench.h>

/* In the order of their roles. */
enum parameter { WEIGHT_IH, WEIGHT_HH, BIAS_IH, BIAS_HH, WEIGHT_HR, PEEPHOLE, PARAMETER_KINDS };

struct cell_tensors {
    struct matrix parameter[PARAMETER_KINDS]; /* A bias is [G][H]. */
    struct matrix gradient[PARAMETER_KINDS];
};

/* The two states of an LSTM. Other modes have only the first. */
enum state_kind { STATE_H, STATE_C, STATE_KINDS };

/* Sequences have a row for each of T*N tokens, in the order of the problem's layout. Attention has
 * them time-major in every layout. States have L*D*N rows. */
struct tensors {
    struct matrix x, y, dx, dy;
    struct matrix attention, d_attention;
    struct matrix initial[STATE_KINDS], final[STATE_KINDS];
    struct matrix d_initial[STATE_KINDS], d_final[STATE_KINDS];
    struct matrix weight_scales, proj_scales; /* [G][H] and [1][proj] */
    const int32_t *lengths;
    /* These last as long as the plan. */
    struct cell_tensors *cells;
    /* What narrow matrices point to. The weights' leaves out their scales. */
    struct format data_format, weight_format;
};

void tensors_lay_out(struct tensors *tensors, const struct rb_problem *problem,
                     struct buffer *buffer);

/* Whatever the call lacks becomes absent. */
void tensors_bind(struct tensors *tensors, const struct rb_call *call);

/* That of x, y and h; NULL in fp32. Its scale and shift are those of the bound call. */
static inline const struct format *data_format(const struct tensors *tensors) {
    return tensors->data_format.dtype == RB_F32 ? NULL : &tensors->data_format;
}

static inline size_t cell_count(const struct rb_problem *problem) {
    return problem->layers * rb_directions(problem);
}

static inline size_t state_count(const struct rb_problem *problem) {
    return problem->mode == RB_LSTM ? 2 : 1;
}

static inline size_t state_width(const struct rb_problem *problem, size_t kind) {
    return kind == STATE_H ? rb_state_width(problem) : problem->hidden;
}

static inline bool has_attention(const struct rb_problem *problem) {
    return problem->mode == RB_AUGRU || problem->mode == RB_AUGRU_CLASSIC;
}

/* An AUGRU is a GRU but for its attention. */
static inline enum rb_mode base_mode(const struct rb_problem *problem) {
    if (!has_attention(problem))
        return problem->mode;
    return problem->mode == RB_AUGRU ? RB_GRU : RB_GRU_CLASSIC;
}

static inline bool is_gru(const struct rb_problem *problem) {
    return base_mode(problem) == RB_GRU || base_mode(problem) == RB_GRU_CLASSIC;
}

/* The most elements from one row of a step to the next, in x, y or a sequence of this width. */
static inline size_t widest_stride(const struct rb_problem *problem, size_t width) {
    const size_t output = rb_output_width(problem);
    const size_t ends = problem->input > output ? problem->input : output;
    return rb_sequence_strides(problem, ends > width ? ends : width).row;
}

static inline bool walks_in_reverse(const struct rb_problem *problem, size_t direction) {
    return problem->direction == RB_REV || direction == 1;
}

/* The columns of a layer's output that a direction writes or adds to. */
static inline struct span output_columns(const struct rb_problem *problem, size_t direction) {
    const size_t width = rb_state_width(problem);
    return (struct span){problem->direction == RB_BI ? direction * width : 0, width};
}

static inline enum store output_store(const struct rb_problem *problem) {
    return problem->req == RB_ADD ? ACCUMULATE : OVERWRITE;
}

#endif
