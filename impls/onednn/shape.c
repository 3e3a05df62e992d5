#include "onednn/shape.h"

bool has_slot(const struct rb_problem *problem, enum slot slot) {
    switch (slot) {
    case SRC_ITER_C:
    case DST_ITER_C:
        return problem->mode == RB_LSTM;
    case WEIGHTS_PEEPHOLE:
        return problem->peephole;
    case WEIGHTS_PROJECTION:
        return problem->proj != 0;
    case AUGRU_ATTENTION:
        return has_attention(problem);
    default:
        /* oneDNN demands a bias, and without an initial state its backward pass is wrong. */
        return true;
    }
}

enum rb_dtype slot_type(const struct rb_problem *problem, enum slot slot) {
    if (is_matrix(slot))
        return problem->dtype;
    if (is_weight(slot) || slot == SRC_ITER_C || slot == DST_ITER_C)
        return RB_F32;
    return rb_role_type(problem, RB_X);
}

/* Whole cache lines, but no multiple of 1 KiB, at which rows would evict one another. */
static size_t padded(size_t floats) {
    enum { LINE = 16, ALIASING = 256 };
    const size_t stride = (floats + LINE - 1) / LINE * LINE;
    return stride % ALIASING == 0 ? stride + LINE : stride;
}

struct weight_shape weight_shape_of(const struct rb_problem *problem, const struct stack *stack,
                                    enum slot slot) {
    const size_t gates = rb_gates(problem), hidden = problem->hidden;
    /* oneDNN packs only dense int8 weights. */
    const size_t stride = problem->dtype == RB_I8 ? gates * hidden : padded(gates * hidden);
    switch (slot) {
    case WEIGHTS_LAYER:
        return (struct weight_shape){gates, hidden, stack->input_width, stride};
    case WEIGHTS_ITER:
        return (struct weight_shape){gates, hidden, rb_state_width(problem), stride};
    case WEIGHTS_PROJECTION:
        /* oneDNN refuses a padded gradient here. */
        return (struct weight_shape){1, problem->proj, hidden, problem->proj};
    case WEIGHTS_PEEPHOLE:
        return (struct weight_shape){3, hidden, 1, 0};
    default:
        return (struct weight_shape){base_mode(problem) == RB_GRU ? gates + 1 : gates, hidden, 1,
                                     0};
    }
}

static dnnl_status_t dense_layout_create(layout **created, enum rb_dtype dtype, int rank,
                                         const size_t sizes[]) {
    dnnl_dims_t dims = {0}, strides = {0};
    dnnl_dim_t stride = 1;
    for (int axis = rank; axis-- > 0;) {
        dims[axis] = (dnnl_dim_t)sizes[axis];
        strides[axis] = stride;
        stride *= dims[axis];
    }
    return layout_create(created, dtype, rank, dims, strides);
}

dnnl_status_t weight_layout_create(layout **created, const struct rb_problem *problem,
                                   const struct stack *stack, enum slot slot, enum rb_dtype dtype,
                                   enum arrangement arrangement) {
    const struct weight_shape shape = weight_shape_of(problem, stack, slot);
    if (!is_matrix(slot))
        return dense_layout_create(
            created, dtype, 4,
            (size_t[]){stack->layers, stack->directions, shape.gates, shape.outputs});

    const dnnl_dim_t layers = (dnnl_dim_t)stack->layers, directions = (dnnl_dim_t)stack->directions;
    const dnnl_dim_t inputs = (dnnl_dim_t)shape.inputs, gates = (dnnl_dim_t)shape.gates;
    const dnnl_dim_t outputs = (dnnl_dim_t)shape.outputs;
    const bool input_major = arrangement == INPUT_MAJOR;
    const dnnl_dim_t per_input = input_major ? (dnnl_dim_t)shape.input_stride : 1;
    const dnnl_dim_t per_output = input_major ? 1 : inputs;
    const dnnl_dim_t per_cell = inputs * (input_major ? per_input : gates * outputs);
    dnnl_dims_t dims = {layers, directions, inputs, gates, outputs};
    dnnl_dims_t strides = {directions * per_cell, per_cell, per_input, outputs * per_output,
                           per_output};
    const bool has_gates = slot != WEIGHTS_PROJECTION;
    if (!has_gates) {
        dims[3] = outputs;
        strides[3] = per_output;
    }
    return layout_create(created, dtype, has_gates ? 5 : 4, dims,
                         arrangement == CHOSEN_BY_PRIMITIVE ? NULL : strides);
}

/* The caller's sequences keep their strides. Unless packed, the plugin's have the same order of
 * tokens, without gaps: from a batch-first input to a time-major output, oneDNN's backward pass is
 * wrong. */
static dnnl_status_t sequence_layout_create(layout **created, const struct rb_problem *problem,
                                            const struct stack *stack, struct run run,
                                            enum slot slot, bool gradient) {
    const bool source = slot == SRC_LAYER;
    const bool written = source == gradient;
    const bool copied = written ? copies_outputs(problem) : works_packed(problem);
    const bool callers = !copied && (source ? stack->reads_x : stack->writes_y);
    const size_t width = source ? stack->input_width : stack->output_width;
    struct rb_strides strides = {.step = run.rows * width, .row = width};
    if (callers || (problem->layout == RB_NTC && !works_packed(problem)))
        strides = rb_sequence_strides(problem, width);
    return layout_create(
        created, gradient ? RB_F32 : slot_type(problem, slot), 3,
        (dnnl_dims_t){(dnnl_dim_t)run.steps, (dnnl_dim_t)run.rows, (dnnl_dim_t)width},
        (dnnl_dims_t){(dnnl_dim_t)strides.step, (dnnl_dim_t)strides.row, 1});
}

dnnl_status_t data_layout_create(layout **created, const struct rb_problem *problem,
                                 const struct stack *stack, struct run run, enum slot slot,
                                 bool gradient) {
    if (slot == SRC_LAYER || slot == DST_LAYER)
        return sequence_layout_create(created, problem, stack, run, slot, gradient);
    const enum rb_dtype dtype = gradient ? RB_F32 : slot_type(problem, slot);
    if (slot == AUGRU_ATTENTION)
        return dense_layout_create(created, dtype, 3, (size_t[]){run.steps, run.rows, 1});
    const size_t width =
        state_width(problem, slot == SRC_ITER || slot == DST_ITER ? STATE_H : STATE_C);
    return dense_layout_create(created, dtype, 4,
                               (size_t[]){stack->layers, stack->directions, run.rows, width});
}

enum parameter parameter_of(enum slot slot) {
    static const enum parameter parameters[SLOTS] = {
        [WEIGHTS_LAYER] = WEIGHT_IH,
        [WEIGHTS_ITER] = WEIGHT_HH,
        [WEIGHTS_PEEPHOLE] = PEEPHOLE,
        [WEIGHTS_PROJECTION] = WEIGHT_HR,
    };
    return parameters[slot];
}

size_t gate_position(const struct rb_problem *problem, size_t gate) {
    return is_gru(problem) && gate < 2 ? 1 - gate : gate;
}

size_t bias_position(const struct rb_problem *problem, enum parameter bias, size_t gate) {
    /* This one sits inside the reset product, so it has a row of its own. */
    if (base_mode(problem) == RB_GRU && bias == BIAS_HH && gate == 2)
        return 3;
    return gate_position(problem, gate);
}
