/* Faults of bf16 and f16 kernels, and the roundings that the header allows them. */
#include <math.h>

#include "kernel.h"

static float rounded(float value) {
    round_values(data_format(running_kernel()), &value, 1);
    return value;
}

static float product_summed_in_type(const float *weight, size_t row, const float *in,
                                    size_t width) {
    const struct format format = data_format(running_kernel());
    float sum = 0;
    for (size_t k = 0; k < width; k++) {
        sum += weight[row * width + k] * in[k];
        round_values(format, &sum, 1);
    }
    return sum;
}

/* Each block of 16 is summed in fp32, but the running total is kept in the type. */
static float product_with_narrow_total(const float *weight, size_t row, const float *in,
                                       size_t width) {
    float sum = 0;
    for (size_t k = 0; k < width; k += 16)
        sum = rounded(sum + row_product(weight + row * width + k, 0, in + k,
                                        width - k < 16 ? width - k : 16));
    return sum;
}

static void round_as_bf16(struct format format, float *values, size_t count) {
    (void)format;
    round_values((struct format){RB_BF16}, values, count);
}

static float flushed(float value) {
    return fabsf(value) < 0x1p-14F ? 0 : value;
}

static float product_of_normals(const float *weight, size_t row, const float *in, size_t width) {
    float sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += flushed(weight[row * width + k]) * flushed(in[k]);
    return sum;
}

static void flush_results(struct format format, float *values, size_t count) {
    round_values(format, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = flushed(values[i]);
}

/* As if the weights passed through a type with two bits fewer. */
static void shorten_weights(struct kernel *k) {
    const struct rb_tensor *weight = descriptor(k, RB_WEIGHT_IH, 0, 0);
    for (size_t i = 0, end = elements_of(weight); i < end; i++)
        ((uint16_t *)weight->data)[i] &= 0xfffc;
}

static void truncate_cell_state(struct format format, float *c, size_t count) {
    const uint32_t kept = format.dtype == RB_BF16 ? 0xffff0000 : 0xffffe000;
    for (size_t i = 0; i < count; i++)
        c[i] = rb_float_of_bits(rb_bits_of_float(c[i]) & kept);
}

static void truncate_tail(struct format format, float *values, size_t count) {
    round_values(format, values, count - count % 4);
    truncate_cell_state(format, values + count - count % 4, count % 4);
}

static void clamp_cell_state(struct format format, float *c, size_t count) {
    (void)format;
    for (size_t i = 0; i < count; i++)
        c[i] = fmaxf(-10, fminf(c[i], 10));
}

/* A kernel of its own for single steps. */
static void damp_single_step(struct format format, float *c, size_t count) {
    (void)format;
    const struct kernel *k = running_kernel();
    for (size_t i = 0; i < count && k->problem.seq == 1 && k->calls_in_plan > 2; i++)
        c[i] *= 0.9F;
}

static void shrink_gradient_of_one_gate(struct kernel *k) {
    const struct floats gradient = tensor(k, RB_GRAD_WEIGHT_HH);
    for (size_t i = 0; i < gradient.count / rb_gates(&k->problem) && k->problem.mode == RB_LSTM;
         i++)
        gradient.data[i] *= 0.97F;
}

static void write_for_add(struct kernel *k) {
    const struct rb_tensor *hn = descriptor(k, RB_HN, 0, 0);
    if (hn != NULL && k->problem.req == RB_ADD)
        memset(hn->data, 0, elements_of(hn) * sizeof(uint16_t));
}

static void ignore_dcn(struct kernel *k) {
    clear_floats(editable(k, RB_DCN));
}

static void shrink_weight_gradient(struct kernel *k) {
    const struct floats gradient = tensor(k, RB_GRAD_WEIGHT_HH);
    for (size_t i = 0; i < gradient.count; i++)
        gradient.data[i] *= 0.95F;
}

/* The gradient's product takes its rows in pairs. */
static void lose_odd_row_of_gradient(struct kernel *k) {
    const struct floats gradient = tensor(k, RB_GRAD_WEIGHT_IH);
    const size_t width = k->problem.input;
    for (size_t i = width - 1; i < gradient.count && width % 2 == 1 && width > 16; i += width)
        gradient.data[i] = 0;
}

static float rounded_product(const float *weight, size_t row, const float *in, size_t width) {
    return rounded(row_product(weight, row, in, width));
}

static float rounded_tanh(float x) {
    return rounded(tanhf(rounded(x)));
}

/* Makes 1 / (1 + exp(x)) a value of the type. */
static float exp_of_rounded_logistic(float x) {
    return 1 / rounded(1 / (1 + expf(rounded(x)))) - 1;
}

static void round_gradients(struct kernel *k) {
    for (size_t i = 0; i < k->count; i++) {
        const struct rb_tensor *t = &k->tensors[i];
        if (t->role >= RB_DX && t->role <= RB_GRAD_WEIGHT_PEEPHOLE && k->problem.req != RB_ADD)
            round_values(data_format(k), t->data, elements_of(t));
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it has the hook's type. */
void round_nothing(struct format format, float *values, size_t count) {
    (void)format;
    (void)values;
    (void)count;
}

const struct fault half_faults[] = {
    {"half_sums_in_type", HALF_TYPES, .row_product = product_summed_in_type},
    {"half_total_in_type", HALF_TYPES, .row_product = product_with_narrow_total},
    {"half_short_weights", HALF_TYPES, .after_packing = shorten_weights},
    {"half_truncates_cell", HALF_TYPES, .edit_cell_state = truncate_cell_state},
    {"half_truncates_tail", HALF_TYPES, .round_values = truncate_tail},
    {"half_clamps_cell", HALF_TYPES, .edit_cell_state = clamp_cell_state},
    {"half_damps_later_steps", HALF_TYPES, .edit_cell_state = damp_single_step},
    {"half_small_gate_gradient", HALF_TYPES, .after_backward = shrink_gradient_of_one_gate},
    {"half_add_overwrites_hn", HALF_TYPES, .before_forward = write_for_add},
    {"half_ignores_dcn", HALF_TYPES, .before_backward = ignore_dcn},
    {"half_small_gradient", HALF_TYPES, .after_backward = shrink_weight_gradient},
    {"half_gradient_tail", HALF_TYPES, .after_backward = lose_odd_row_of_gradient},
    {"f16_rounds_as_bf16", RB_FEATURE_F16, .round_values = round_as_bf16},
    {"f16_flushes_inputs", RB_FEATURE_F16, .row_product = product_of_normals},
    {"f16_flushes_results", RB_FEATURE_F16, .round_values = flush_results},
    {"honest_rounds_outputs_only", HALF_TYPES, .round_values = round_nothing},
    {"honest_rounds_everything", HALF_TYPES, .tanh = rounded_tanh, .exp = exp_of_rounded_logistic,
     .row_product = rounded_product, .edit_cell_state = round_values,
     .after_backward = round_gradients},
    {0},
};
