/* The two passes: one batch row at a time, through every layer, direction and step. Forward writes
 * a row's states and layer outputs on a tape. Training keeps every row's tape, and backward
 * recomputes each step from it. */
#ifndef NAIVE_PASSES_H
#define NAIVE_PASSES_H

#include "context.h"

/* One batch row of a call. */
struct row {
    const struct naive *naive;
    const struct rb_problem *problem;
    size_t index, length;
    float *tape; /* Layer outputs [L][T][Y], then states [L*D][T + 1][R + H]. */
};

static struct row row_of(const struct naive *naive, size_t index) {
    const struct rb_problem *p = &naive->problem;
    const int32_t *lengths = *slot(naive, RB_LENGTHS, 0, 0);
    float *tape = p->pass == RB_TRAIN ? naive->workspace.data + index * naive->tape_size
                                      : naive->inference_tape;
    return (struct row){naive, p, index, lengths ? (size_t)lengths[index] : p->seq, tape};
}

/* Where this row's part of a tensor shaped [outer][N][width] starts. */
static size_t part_offset(const struct row *row, enum rb_role role, size_t outer, size_t width) {
    struct rb_strides strides = {.step = row->problem->batch * width, .row = width};
    if (role == RB_X || role == RB_Y || role == RB_DX || role == RB_DY)
        strides = rb_sequence_strides(row->problem, width);
    return outer * strides.step + row->index * strides.row;
}

/* An absent input is zero. */
static void load(const struct row *row, enum rb_role role, size_t outer, float *to, size_t width) {
    const void *input = *slot(row->naive, role, 0, 0);
    const struct format format = format_of(row->naive, role);
    const size_t first = part_offset(row, role, outer, width);
    for (size_t i = 0; i < width; i++)
        to[i] = input ? element(format, input, first + i) : 0;
}

static void deliver(const struct row *row, enum rb_role role, size_t outer, const float *from,
                    size_t width) {
    void *output = *slot(row->naive, role, 0, 0);
    const struct format format = format_of(row->naive, role);
    const size_t first = part_offset(row, role, outer, width);
    const bool adds = row->problem->req == RB_ADD;
    for (size_t i = 0; i < width && output; i++)
        set_element(format, output, first + i,
                    adds ? element(format, output, first + i) + from[i] : from[i]);
}

/* A part of an input in fp32: its own memory, or else `copy`. NULL if the call has no such input.
 */
static float *in_fp32(const struct row *row, enum rb_role role, size_t outer, float *copy,
                      size_t width) {
    void *input = *slot(row->naive, role, 0, 0);
    if (!input)
        return NULL;
    if (row->problem->dtype == RB_F32)
        return (float *)input + part_offset(row, role, outer, width);
    load(row, role, outer, copy, width);
    return copy;
}

static float *layer_output(const struct row *row, size_t layer, size_t t) {
    return row->tape + (layer * row->problem->seq + t) * rb_output_width(row->problem);
}

static struct step_input layer_input(const struct row *row, size_t layer, size_t t) {
    const struct step_input copy = row->naive->wide_input;
    return (struct step_input){
        layer > 0 ? layer_output(row, layer - 1, t)
                  : in_fp32(row, RB_X, t, copy.x, row->problem->input),
        in_fp32(row, RB_ATTENTION, t, copy.attention, 1),
    };
}

static struct state state_after(const struct row *row, size_t cell_index, size_t steps) {
    const struct rb_problem *p = row->problem;
    const size_t R = rb_state_width(p);
    float *h =
        layer_output(row, p->layers, 0) + (cell_index * (p->seq + 1) + steps) * (R + p->hidden);
    return (struct state){h, h + R};
}

static size_t time_of(const struct row *row, size_t direction, size_t step) {
    return row->problem->direction == RB_REV || direction == 1 ? row->length - 1 - step : step;
}

/* Where a direction's h goes in the layer's output. */
static size_t output_offset(const struct rb_problem *p, size_t direction) {
    return p->direction == RB_BI ? direction * rb_state_width(p) : 0;
}

static void clear(float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = 0;
}

static void add(float *to, const float *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

static struct parameters find_parameters(const struct naive *naive, enum rb_role first,
                                         size_t layer, size_t direction) {
    float *found[RB_WEIGHT_PEEPHOLE - RB_WEIGHT_IH + 1];
    for (unsigned i = 0; i < sizeof found / sizeof *found; i++)
        found[i] = *slot(naive, (enum rb_role)(first + i), layer, direction);
    return (struct parameters){found[0], found[1], found[2], found[3], found[4], found[5]};
}

static struct cell cell_of(const struct row *row, size_t layer, size_t direction) {
    return (struct cell){
        .problem = row->problem,
        .input_width = rb_input_width(row->problem, layer),
        .format = format_of(row->naive, RB_HN),
        .parameters = find_parameters(row->naive, RB_WEIGHT_IH, layer, direction),
        .gradients = find_parameters(row->naive, RB_GRAD_WEIGHT_IH, layer, direction),
        .value = row->naive->value,
        .slope = row->naive->slope,
    };
}

static void walk_forward(const struct row *row, size_t layer, size_t direction) {
    const struct rb_problem *p = row->problem;
    const size_t R = rb_state_width(p), H = p->hidden, index = layer * rb_directions(p) + direction;
    const struct cell cell = cell_of(row, layer, direction);
    struct state now = state_after(row, index, 0);
    load(row, RB_H0, index, now.h, R);
    load(row, RB_C0, index, now.c, H);
    for (size_t step = 0; step < row->length; step++) {
        const size_t t = time_of(row, direction, step);
        const struct state next = state_after(row, index, step + 1);
        cell_forward(&cell, layer_input(row, layer, t), now, next);
        add(layer_output(row, layer, t) + output_offset(p, direction), next.h, R);
        now = next;
    }
    deliver(row, RB_HN, index, now.h, R);
    deliver(row, RB_CN, index, now.c, H);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    const struct rb_problem *p = call->problem;
    const size_t Y = rb_output_width(p);
    index_tensors(context, call);
    for (size_t n = 0; n < p->batch; n++) {
        const struct row row = row_of(context, n);
        clear(layer_output(&row, 0, 0), p->layers * p->seq * Y);
        for (size_t layer = 0; layer < p->layers; layer++) {
            for (size_t direction = 0; direction < rb_directions(p); direction++)
                walk_forward(&row, layer, direction);
            if (p->direction == RB_BI_SUM)
                round_values(format_of(context, RB_Y), layer_output(&row, layer, 0), p->seq * Y);
        }
        for (size_t t = 0; t < p->seq; t++)
            deliver(&row, RB_Y, t, layer_output(&row, p->layers - 1, t), Y);
    }
    return RB_OK;
}

static void walk_backward(const struct row *row, size_t layer, size_t direction,
                          const float *d_output, float *d_input) {
    const struct rb_problem *p = row->problem;
    const size_t R = rb_state_width(p), H = p->hidden, index = layer * rb_directions(p) + direction;
    const struct cell cell = cell_of(row, layer, direction);
    const struct state d = row->naive->d_state, next = row->naive->recomputed;
    load(row, RB_DHN, index, d.h, R);
    load(row, RB_DCN, index, d.c, H);
    for (size_t step = row->length; step-- > 0;) {
        const size_t t = time_of(row, direction, step);
        const struct state now = state_after(row, index, step);
        const struct step_input in = layer_input(row, layer, t);
        float *dx = d_input + t * cell.input_width;
        const struct step_input d_in = {dx, in.attention ? row->naive->d_attention + t : NULL};
        add(d.h, d_output + t * rb_output_width(p) + output_offset(p, direction), R);
        cell_forward(&cell, in, now, next);
        cell_backward(&cell, in, d_in, now, next, d);
    }
    deliver(row, RB_DH0, index, d.h, R);
    deliver(row, RB_DC0, index, d.c, H);
}

static void clear_parameter_gradients(const struct rb_call *call) {
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *tensor = call->tensors[i];
        if (tensor->role < RB_GRAD_WEIGHT_IH || tensor->role > RB_GRAD_WEIGHT_PEEPHOLE)
            continue;
        size_t count = 1;
        for (size_t axis = 0; axis < tensor->rank; axis++)
            count *= tensor->dims[axis];
        clear(tensor->data, count);
    }
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    const struct naive *naive = context;
    const struct rb_problem *p = call->problem;
    const size_t Y = rb_output_width(p);
    float *const *d_sequences = naive->d_sequences;
    index_tensors(naive, call);
    if (p->req != RB_ADD)
        clear_parameter_gradients(call);
    for (size_t n = 0; n < p->batch; n++) {
        const struct row row = row_of(naive, n);
        clear(naive->d_attention, p->seq);
        for (size_t t = 0; t < row.length; t++)
            load(&row, RB_DY, t, d_sequences[p->layers % 2] + t * Y, Y);
        for (size_t layer = p->layers; layer-- > 0;) {
            float *d_input = d_sequences[layer % 2];
            clear(d_input, p->seq * rb_input_width(p, layer));
            for (size_t direction = 0; direction < rb_directions(p); direction++)
                walk_backward(&row, layer, direction, d_sequences[(layer + 1) % 2], d_input);
        }
        for (size_t t = 0; t < p->seq; t++) {
            deliver(&row, RB_DX, t, d_sequences[0] + t * p->input, p->input);
            deliver(&row, RB_DATTENTION, t, naive->d_attention + t, 1);
        }
    }
    return RB_OK;
}

#endif
