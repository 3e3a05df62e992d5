/* Faults with batch-first and padded sequences, and with AUGRU's attention. */
#include "kernel.h"

#define LAYOUTS (RB_FEATURE_NTC | RB_FEATURE_PADDED)
#define ATTENTION (RB_FEATURE_AUGRU | RB_FEATURE_AUGRU_CLASSIC)

static void ignore_batch_first(struct kernel *k) {
    if (k->problem.layout == RB_NTC)
        k->problem.layout = RB_TNC;
}

static void ignore_gap(struct kernel *k) {
    if (k->problem.layout == RB_PADDED)
        k->problem.layout = RB_TNC;
}

static void round_gap_down_to_vectors(struct kernel *k) {
    k->problem.gap -= k->problem.gap % 4;
}

static void key_plan_without_gap(struct kernel *k) {
    if (k->earlier_problem.layout == RB_PADDED && k->earlier_problem.gap < k->problem.gap)
        k->problem.gap = k->earlier_problem.gap;
}

static bool has_gaps(const struct kernel *k) {
    return k->problem.layout == RB_PADDED && k->problem.seq * k->problem.batch > 1;
}

/* As a store of a whole vector does at the end of a row. */
static void write_gap_of_y(struct kernel *k) {
    if (has_gaps(k))
        given(k, RB_Y)[rb_output_width(&k->problem)] = 0;
}

static void write_gap_of_dx(struct kernel *k) {
    if (has_gaps(k))
        given(k, RB_DX)[k->problem.input] = 0;
}

/* A load of a whole vector, times weights that are padded with zeros. */
static void read_gap_of_x(struct kernel *k) {
    if (has_gaps(k))
        given(k, RB_Y)[0] += 0 * given(k, RB_X)[k->problem.input];
}

/* The tensor is read as if its first two axes were the other way round. */
static void transpose_steps(struct kernel *k, enum rb_role role) {
    const size_t T = k->problem.seq, N = k->problem.batch;
    if (k->problem.layout != RB_NTC)
        return;
    const struct floats copy = editable(k, role);
    const size_t width = copy.count / (T * N);
    for (size_t token = 0; width > 0 && token < T * N; token++)
        copy_floats(copy.data + (token % N * T + token / N) * width, given(k, role) + token * width,
                    width);
}

static void read_dy_time_major(struct kernel *k) {
    transpose_steps(k, RB_DY);
}

static void read_attention_batch_first(struct kernel *k) {
    transpose_steps(k, RB_ATTENTION);
}

static void invert_attention(struct kernel *k) {
    const struct floats attention = editable(k, RB_ATTENTION);
    for (size_t i = 0; i < attention.count; i++)
        attention.data[i] = 1 - attention.data[i];
}

static void reverse_attention_with_the_walk(struct kernel *k) {
    const size_t T = k->problem.seq, N = k->problem.batch;
    float *attention = editable(k, RB_ATTENTION).data;
    for (size_t t = 0; attention != NULL && k->problem.direction == RB_REV && t < T / 2; t++)
        swap_floats(attention + t * N, attention + (T - 1 - t) * N, N);
}

static void flip_attention_gradient(struct kernel *k) {
    const struct floats gradient = tensor(k, RB_DATTENTION);
    for (size_t i = 0; i < gradient.count; i++)
        gradient.data[i] = -gradient.data[i];
}

static void overwrite_attention_gradient(struct kernel *k) {
    clear_floats(tensor(k, RB_DATTENTION));
}

const struct fault stride_faults[] = {
    {"batch_first_ignored", LAYOUTS, .after_plan = ignore_batch_first},
    {"gap_ignored", LAYOUTS, .after_plan = ignore_gap},
    {"gap_in_whole_vectors", LAYOUTS, .after_plan = round_gap_down_to_vectors},
    {"plan_keyed_without_gap", LAYOUTS, .after_plan = key_plan_without_gap},
    {"writes_gap_of_y", LAYOUTS, .after_forward = write_gap_of_y},
    {"writes_gap_of_dx", LAYOUTS, .after_backward = write_gap_of_dx},
    {"reads_gap_of_x", LAYOUTS, .after_forward = read_gap_of_x},
    {"dy_time_major", LAYOUTS, .before_backward = read_dy_time_major},
    {"attention_batch_first", LAYOUTS | ATTENTION, .before_both = read_attention_batch_first},
    {"attention_inverted", ATTENTION, .before_both = invert_attention},
    {"attention_reversed", ATTENTION, .before_both = reverse_attention_with_the_walk},
    {"dattention_negated", ATTENTION, .after_backward = flip_attention_gradient},
    {"dattention_overwritten", ATTENTION, .before_backward = overwrite_attention_gradient},
    {0},
};
