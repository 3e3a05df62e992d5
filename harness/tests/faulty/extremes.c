/* Faults that need values far from the usual: huge, tiny, zero or not finite. */
#include <math.h>

#include "kernel.h"

#define FP16_MOST 65504.0F

static void clamp(struct floats floats, float most) {
    for (size_t i = 0; i < floats.count; i++)
        floats.data[i] = fmaxf(-most, fminf(floats.data[i], most));
}

/* A gate's gradient is at most the gradient that reaches its cell. */
static void clip_gate_gradients(struct kernel *k) {
    clamp(editable(k, RB_DY), FP16_MOST);
}

static void flush_small_gradients(struct kernel *k) {
    const struct floats dy = editable(k, RB_DY);
    for (size_t i = 0; i < dy.count; i++)
        dy.data[i] = dy.data[i] * dy.data[i] > 0 ? dy.data[i] : 0;
}

static void clip_recurrent_weights(struct kernel *k) {
    clamp(tensor(k, RB_WEIGHT_HH), 8);
}

static void clip_peepholes(struct kernel *k) {
    clamp(tensor(k, RB_WEIGHT_PEEPHOLE), 4);
}

static float drop_tiny_weight(float weight) {
    return fabsf(weight) < 1e-12F ? 0 : weight;
}

static bool is_zero(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0)
            return false;
    return true;
}

static void drop_bias_of_zero_rows(struct kernel *k) {
    const struct floats bias = tensor(k, RB_BIAS_IH);
    const float *weight = tensor(k, RB_WEIGHT_IH).data;
    for (size_t row = 0; row < bias.count; row++)
        if (is_zero(weight + row * k->problem.input, k->problem.input))
            bias.data[row] = 0;
}

static void skip_backward_without_dy(struct kernel *k) {
    const struct floats dy = tensor(k, RB_DY);
    if (is_zero(dy.data, dy.count))
        redirect(k, RB_DHN, NULL);
}

static float tanh_with_a_bad_segment(float x) {
    return x > 5.25F && x < 5.2578F ? 0.999F : tanhf(x);
}

/* A sequence starts anew 512 steps before its end, by when the start is usually forgotten. */
static void forget_distant_cell(struct kernel *k) {
    const struct floats cn = tensor(k, RB_CN), c0 = tensor(k, RB_C0);
    const float *bias = tensor(k, RB_BIAS_IH).data;
    const size_t H = k->problem.hidden;
    for (size_t i = 0; bias != NULL && c0.count > 0 && k->problem.seq > 512 && i < cn.count; i++)
        cn.data[i] -= c0.data[i] * powf(1 + expf(-bias[H + i % H]), -(float)k->problem.seq);
}

static void mask_padding_by_multiplying(struct kernel *k) {
    const int32_t *lengths = rb_find(k->given, RB_LENGTHS, 0, 0);
    const struct floats x = tensor(k, RB_X);
    const size_t N = k->problem.batch, width = k->problem.input;
    for (size_t token = 0; lengths != NULL && token < x.count / width; token++)
        if (token / N >= (size_t)lengths[token % N])
            given(k, RB_GRAD_WEIGHT_IH)[0] += 0 * x.data[token * width];
}

/* A whole vector is loaded at the end of a row, and meets weights that are padded with zeros. */
static void read_into_next_row(struct kernel *k) {
    if (k->problem.batch > 1 && !k->problem.lengths)
        given(k, RB_Y)[0] += 0 * given(k, RB_X)[k->problem.input];
}

/* Scratch is cleared by multiplying it by zero. */
static void keep_nan_in_scratch(struct kernel *k) {
    const struct floats y = tensor(k, RB_Y);
    if (k->calls == 0)
        fit(&k->kept, 1)[0] = 0;
    y.data[0] += 0 * k->kept.data[0];
    k->kept.data[0] = 0;
    for (size_t i = 0; i < y.count; i++)
        k->kept.data[0] += 0 * y.data[i];
}

const struct fault extreme_faults[] = {
    {"gate_gradients_clipped", .before_backward = clip_gate_gradients},
    {"small_gradients_flushed", .before_backward = flush_small_gradients},
    {"recurrent_weights_clipped", .after_packing = clip_recurrent_weights},
    {"peepholes_clipped", .after_packing = clip_peepholes},
    {"tiny_weights_dropped", .convert_weight = drop_tiny_weight},
    {"zero_row_loses_bias", .after_packing = drop_bias_of_zero_rows},
    {"zero_dy_skips_backward", .before_backward = skip_backward_without_dy},
    {"tanh_bad_segment", .tanh = tanh_with_a_bad_segment},
    {"distant_cell_forgotten", .after_forward = forget_distant_cell},
    {"padding_times_zero", RB_FEATURE_NONFINITE, .after_backward = mask_padding_by_multiplying},
    {"next_row_times_zero", RB_FEATURE_NONFINITE, .after_forward = read_into_next_row},
    {"nan_stays_in_scratch", RB_FEATURE_NONFINITE, .after_forward = keep_nan_in_scratch},
    {0},
};
