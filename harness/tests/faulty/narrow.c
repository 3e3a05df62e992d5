/* Faults that a kernel of any narrow type can have, or one that rounds behind fp32 tensors. */
#include <math.h>

#include "kernel.h"

static void lose_recurrent_bias(struct kernel *k) {
    for (size_t layer = 0; layer < k->problem.layers; layer++)
        for (size_t direction = 0; direction < 2; direction++)
            clear_floats(tensor_of(k, RB_BIAS_HH, layer, direction));
}

/* A dot-product instruction takes two 16-bit numbers, or four bytes. Short rows take another path.
 */
static float product_without_tail(const float *weight, size_t row, const float *in, size_t width) {
    const size_t group = sizeof(float) / rb_dtype_bytes(running_kernel()->problem.dtype);
    return row_product(weight + row * width, 0, in, width > 16 ? width - width % group : width);
}

/* Subtle faults are planted only where there is enough right output to hide them. */
static bool has_many_outputs(const struct rb_problem *p) {
    return p->hidden >= 16 && p->seq * p->batch * rb_output_width(p) >= 1000;
}

static void repeat_one_element(struct kernel *k) {
    const struct rb_tensor *y = descriptor(k, RB_Y, 0, 0);
    const size_t index = elements_of(y) * 5 / 7;
    if (has_many_outputs(&k->problem))
        set_element(data_format(k), y->data, index, element(data_format(k), y->data, index - 1));
}

static void raise_one_unit(struct kernel *k) {
    const struct rb_tensor *y = descriptor(k, RB_Y, 0, 0);
    const struct format format = data_format(k);
    const size_t unit = k->problem.batch / 2 * y->strides[1] + y->dims[2] / 3;
    for (size_t t = 0; t < k->problem.seq && has_many_outputs(&k->problem); t++) {
        const size_t index = t * y->strides[0] + unit;
        set_element(format, y->data, index, 1.05F * element(format, y->data, index));
    }
}

static float tanh_off_by_a_hundredth(float x) {
    return tanhf(x) + (fabsf(x) < (float)M_PI ? 0.01F * sinf(x) : 0);
}

/* Nearly exact for small arguments, and 0.019 off where it meets its clamp. */
static float tanh_of_low_degree(float x) {
    return fabsf(x) > 2.32F ? copysignf(1, x) : x * (15 + x * x) / (15 + 6 * x * x);
}

static float truncated(struct format format, float value) {
    if (format.dtype == RB_U8)
        return (fminf(fmaxf(floorf(value * format.scale + format.shift + 1e-3F), 0), 255) -
                format.shift) /
               format.scale;
    float (*const widened)(uint16_t) = format.dtype == RB_BF16 ? rb_from_bf16 : rb_from_f16;
    const uint16_t nearest = format.dtype == RB_BF16 ? rb_to_bf16(value) : rb_to_f16(value);
    return widened((uint16_t)(nearest - (fabsf(widened(nearest)) > fabsf(value))));
}

static void truncate_values(struct format format, float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = truncated(format, values[i]);
}

/* Stores come in whole words. */
static void write_last_word_of_y(struct kernel *k) {
    const struct rb_tensor *y = descriptor(k, RB_Y, 0, 0);
    const size_t bytes = elements_of(y) * rb_dtype_bytes(y->dtype);
    memset((char *)y->data + bytes, 0, -bytes % sizeof(float));
}

static void read_last_word_of_x(struct kernel *k) {
    const struct rb_tensor *x = descriptor(k, RB_X, 0, 0);
    const size_t bytes = elements_of(x) * rb_dtype_bytes(x->dtype);
    (void)((const volatile char *)x->data)[bytes + -bytes % sizeof(float) - 1];
}

static bool matrix_is_packed(const struct kernel *k, const struct rb_tensor *given,
                             const float *old) {
    (void)k;
    (void)old;
    return given->role == RB_WEIGHT_HH;
}

static float to_bf16(float value) {
    return rb_from_bf16(rb_to_bf16(value));
}

static float to_f16(float value) {
    return rb_from_f16(rb_to_f16(value));
}

static float to_tf32(float value) {
    const uint32_t bits = rb_bits_of_float(value);
    return rb_float_of_bits((bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU);
}

/* Both factors are rounded as they enter the multiplier, and nothing else is. */
static inline float rounded_product(const float *weight, const float *in, size_t width,
                                    float (*rounded)(float)) {
    float sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += rounded(weight[k]) * rounded(in[k]);
    return sum;
}

static float bf16_product(const float *weight, size_t row, const float *in, size_t width) {
    return rounded_product(weight + row * width, in, width, to_bf16);
}

static float f16_product(const float *weight, size_t row, const float *in, size_t width) {
    return rounded_product(weight + row * width, in, width, to_f16);
}

static float tf32_product(const float *weight, size_t row, const float *in, size_t width) {
    return rounded_product(weight + row * width, in, width, to_tf32);
}

const struct fault narrow_faults[] = {
    {"narrow_loses_b_hh", NARROW_TYPES, .after_packing = lose_recurrent_bias},
    {"narrow_drops_tail", NARROW_TYPES, .row_product = product_without_tail},
    {"narrow_one_element", NARROW_TYPES, .after_forward = repeat_one_element},
    {"narrow_one_unit", NARROW_TYPES, .after_forward = raise_one_unit},
    {"narrow_poor_tanh", NARROW_TYPES, .tanh = tanh_off_by_a_hundredth},
    {"narrow_low_degree_tanh", NARROW_TYPES, .tanh = tanh_of_low_degree},
    {"narrow_truncates", NARROW_TYPES, .round_values = truncate_values},
    {"narrow_writes_words", NARROW_TYPES, .after_forward = write_last_word_of_y},
    {"narrow_reads_words", NARROW_TYPES, .before_forward = read_last_word_of_x},
    {"narrow_stale_matrix", NARROW_TYPES, .skips_packing = matrix_is_packed},
    {"honest_math_bf16", .row_product = bf16_product},
    {"honest_math_f16", .row_product = f16_product},
    {"honest_math_tf32", .row_product = tf32_product},
    {"honest_declared_math", RB_FEATURE_MATH_BF16, .row_product = bf16_product},
    {"math_loses_b_hh", .row_product = bf16_product, .after_packing = lose_recurrent_bias},
    {"math_poor_tanh", .row_product = bf16_product, .tanh = tanh_off_by_a_hundredth},
    {0},
};
