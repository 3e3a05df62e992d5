/* The textbook implementation's hooks. Its other files are headers, so that this one compiles
 * alone, as any plugin can. */
#include "passes.h"

#include <stdlib.h>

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

static size_t matrix_elements(const struct rb_problem *p) {
    const size_t gate_rows = rb_gates(p) * p->hidden;
    size_t count = 0;
    for (size_t layer = 0; layer < p->layers; layer++)
        count = plus(count, gate_rows * (rb_input_width(p, layer) + rb_state_width(p)) +
                                p->proj * p->hidden);
    return times(rb_directions(p), count);
}

static enum rb_status plan(void *context, const struct rb_problem *p, struct rb_reason *why) {
    struct naive *naive = context;
    const bool train = p->pass == RB_TRAIN, narrow = p->dtype != RB_F32;
    const size_t H = p->hidden, Y = rb_output_width(p), gate_rows = rb_gates(p) * H;
    const size_t state_size = rb_state_width(p) + H;
    const size_t states = times(rb_directions(p) * (p->seq + 1), state_size);
    const size_t tape = times(p->layers, plus(p->seq * Y, states));
    const size_t step = times(2, 3 * gate_rows + 2 * H + state_size);
    const size_t d_sequence = train ? p->seq * (p->input > Y ? p->input : Y) : 0;
    const size_t wide = narrow ? plus(matrix_elements(p), p->input + 1) : 0;
    if (!grow_index(naive, p->layers) ||
        !grow(&naive->scratch, plus(plus(step, wide), train ? 2 * d_sequence + p->seq : tape)) ||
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
    naive->wide_matrices = take(&cursor, narrow ? matrix_elements(p) : 0);
    naive->wide_input.x = take(&cursor, narrow ? p->input : 0);
    naive->wide_input.attention = take(&cursor, narrow ? 1 : 0);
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
                    RB_FEATURE_PADDED | RB_FEATURE_NONFINITE | RB_FEATURE_CONCURRENT |
                    RB_FEATURE_BF16 | RB_FEATURE_F16 | RB_FEATURE_INT8 | RB_FEATURE_FULL_WEIGHTS |
                    RB_FEATURE_ACTIVATION_RELU | RB_FEATURE_HARD_SIGMOID |
                    RB_FEATURE_HARD_SIGMOID_6 | RB_FEATURE_CLIP | RB_FEATURE_CELL_CLIP,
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
