/* The textbook implementation: one batch row at a time, through every layer, direction and step.
 * Forward writes a row's states and layer outputs on a tape. Training keeps every row's tape, and
 * backward recomputes each step from it. */
#include "cell.h"

#include <stdlib.h>

struct floats {
    float *data;
    size_t count;
};

enum { ROLES = RB_DATTENTION + 1 };

struct naive {
    struct rb_problem problem;
    /* [L][2][ROLES]: the call's tensors. Searching for each would be quadratic in the layers. */
    void **tensors;
    size_t most_layers;
    struct floats scratch, workspace;
    size_t tape_size;
    /* Parts of the scratch. */
    struct terms value, slope;
    struct state recomputed, d_state;
    float *d_sequences[2]; /* The gradients of a layer's input and output, by turns. */
    float *d_attention;    /* [T] */
    float *inference_tape;
};

/* One batch row of a call. */
struct row {
    const struct naive *naive;
    const struct rb_problem *problem;
    size_t index, length;
    float *tape; /* Layer outputs [L][T][Y], then states [L*D][T + 1][R + H]. */
};

/* Holds a tensor's data, or NULL if the call has none. */
static void **slot(const struct naive *naive, enum rb_role role, size_t layer, size_t direction) {
    return &naive->tensors[(2 * layer + direction) * ROLES + role];
}

static void index_tensors(const struct naive *naive, const struct rb_call *call) {
    for (size_t i = 0; i < 2 * naive->problem.layers * ROLES; i++)
        naive->tensors[i] = NULL;
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *tensor = call->tensors[i];
        *slot(naive, tensor->role, tensor->layer, tensor->direction) = tensor->data;
    }
}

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

/* NULL if the call has no such tensor. */
static float *part(const struct row *row, enum rb_role role, size_t outer, size_t width) {
    float *tensor = *slot(row->naive, role, 0, 0);
    return tensor ? tensor + part_offset(row, role, outer, width) : NULL;
}

static float *layer_output(const struct row *row, size_t layer, size_t t) {
    return row->tape + (layer * row->problem->seq + t) * rb_output_width(row->problem);
}

static struct step_input layer_input(const struct row *row, size_t layer, size_t t) {
    float *x = *slot(row->naive, RB_X, 0, 0), *attention = part(row, RB_ATTENTION, t, 1);
    if (layer > 0)
        return (struct step_input){layer_output(row, layer - 1, t), attention};
    return (struct step_input){x + part_offset(row, RB_X, t, row->problem->input), attention};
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

/* An absent input is zero. */
static void load(float *to, const float *input, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = input ? input[i] : 0;
}

static void add(float *to, const float *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

static void deliver(const struct row *row, enum rb_role role, size_t outer, const float *from,
                    size_t width) {
    float *output = part(row, role, outer, width);
    if (output && row->problem->req == RB_ADD)
        add(output, from, width);
    else if (output)
        load(output, from, width);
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
    load(now.h, part(row, RB_H0, index, R), R);
    load(now.c, part(row, RB_C0, index, H), H);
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
        load(layer_output(&row, 0, 0), NULL, p->layers * p->seq * Y);
        for (size_t layer = 0; layer < p->layers; layer++)
            for (size_t direction = 0; direction < rb_directions(p); direction++)
                walk_forward(&row, layer, direction);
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
    load(d.h, part(row, RB_DHN, index, R), R);
    load(d.c, part(row, RB_DCN, index, H), H);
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
        load(tensor->data, NULL, count);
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
        load(naive->d_attention, NULL, p->seq);
        for (size_t t = 0; t < row.length; t++)
            load(d_sequences[p->layers % 2] + t * Y, part(&row, RB_DY, t, Y), Y);
        for (size_t layer = p->layers; layer-- > 0;) {
            float *d_input = d_sequences[layer % 2];
            load(d_input, NULL, p->seq * rb_input_width(p, layer));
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

/* Sizes stick at SIZE_MAX, which no allocation satisfies. */
static size_t times(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

static size_t plus(size_t a, size_t b) {
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

static bool grow(struct floats *buffer, size_t count) {
    if (count <= buffer->count)
        return true;
    free(buffer->data);
    buffer->data = count <= PTRDIFF_MAX / sizeof(float) ? malloc(count * sizeof(float)) : NULL;
    buffer->count = buffer->data ? count : 0;
    return buffer->data != NULL;
}

static bool grow_index(struct naive *naive, size_t layers) {
    if (layers <= naive->most_layers)
        return true;
    free(naive->tensors);
    naive->tensors = calloc(layers, sizeof(void *[2][ROLES]));
    naive->most_layers = naive->tensors ? layers : 0;
    return naive->tensors != NULL;
}

static float *take(float **cursor, size_t count) {
    *cursor += count;
    return *cursor - count;
}

static struct terms take_terms(float **cursor, size_t gate_rows, size_t hidden) {
    float *a = take(cursor, 3 * gate_rows), *reset_h = take(cursor, 2 * hidden);
    return (struct terms){a, a + gate_rows, a + 2 * gate_rows, reset_h, reset_h + hidden};
}

static struct state take_state(float **cursor, const struct rb_problem *p) {
    float *h = take(cursor, rb_state_width(p));
    return (struct state){h, take(cursor, p->hidden)};
}

static enum rb_status plan(void *context, const struct rb_problem *p, struct rb_reason *why) {
    struct naive *naive = context;
    const bool train = p->pass == RB_TRAIN;
    const size_t H = p->hidden, Y = rb_output_width(p), gate_rows = rb_gates(p) * H;
    const size_t state_size = rb_state_width(p) + H;
    const size_t states = times(rb_directions(p) * (p->seq + 1), state_size);
    const size_t tape = times(p->layers, plus(p->seq * Y, states));
    const size_t step = times(2, 3 * gate_rows + 2 * H + state_size);
    const size_t d_sequence = train ? p->seq * (p->input > Y ? p->input : Y) : 0;
    if (!grow_index(naive, p->layers) ||
        !grow(&naive->scratch, plus(step, train ? 2 * d_sequence + p->seq : tape)) ||
        !grow(&naive->workspace, train ? times(p->batch, tape) : 0))
        return rb_explain(why, RB_FAILED, "out of memory");

    float *cursor = naive->scratch.data;
    /* An older harness has a shorter struct. */
    naive->problem = (struct rb_problem){0};
    memcpy(&naive->problem, p, p->size < sizeof *p ? p->size : sizeof *p);
    naive->tape_size = tape;
    naive->value = take_terms(&cursor, gate_rows, H);
    naive->slope = take_terms(&cursor, gate_rows, H);
    naive->recomputed = take_state(&cursor, p);
    naive->d_state = take_state(&cursor, p);
    naive->d_sequences[0] = take(&cursor, d_sequence);
    naive->d_sequences[1] = take(&cursor, d_sequence);
    naive->d_attention = take(&cursor, train ? p->seq : 0);
    naive->inference_tape = cursor;
    return RB_OK;
}

static enum rb_status open_context(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    (void)config;
    *context = calloc(1, sizeof(struct naive));
    return *context ? RB_OK : rb_explain(why, RB_FAILED, "out of memory");
}

static void report_memory(const void *context, struct rb_report *report) {
    const struct naive *naive = context;
    report->scratch_bytes =
        naive->scratch.count * sizeof(float) + naive->most_layers * sizeof(void *[2][ROLES]);
    report->workspace_bytes = naive->workspace.count * sizeof(float);
    (void)snprintf(report->kernel, sizeof report->kernel, "scalar loops");
}

static void close_context(void *context) {
    struct naive *naive = context;
    free(naive->tensors);
    free(naive->scratch.data);
    free(naive->workspace.data);
    free(naive);
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = RB_FEATURES_V1 | RB_FEATURE_AUGRU | RB_FEATURE_AUGRU_CLASSIC | RB_FEATURE_NTC |
                    RB_FEATURE_PADDED | RB_FEATURE_NONFINITE | RB_FEATURE_CONCURRENT,
        .version = "textbook fp32 loops",
        .open = open_context,
        .plan = plan,
        .forward = forward,
        .backward = backward,
        .report = report_memory,
        .close = close_context,
    };
    return &impl;
}
