/* Wrong activations, lost precision and misread formulas. The logistic function is
 * 1 / (1 + exp(-x)), so faults in exp are faults in it. */
#include <math.h>
#include <string.h>

#include "kernel.h"

static float exp_nan_above_zero(float x) {
    return x > 0 ? NAN : expf(x);
}

/* 2^n is built in the exponent's 8 bits, with no clamp. */
static float exp_wrapping(float x) {
    const float n = rintf(x / (float)M_LN2);
    return ldexpf(expf(x - n * (float)M_LN2), (int)(((unsigned)(int)n + 127) & 255) - 127);
}

static float tanh_of_magnitude(float x) {
    return tanhf(fabsf(x));
}

static float tanh_nan_beyond_two(float x) {
    return fabsf(x) > 2 ? NAN : tanhf(x);
}

/* Half as much again as it declares, which the limits of the outputs still allow. */
static float tanh_past_declaration(float x) {
    return tanhf(x) * (fabsf(x) > 2 && fabsf(x) < 4 ? 0.9985F : 1);
}

/* At most 1e-3 off. */
static float tanh_coarse(float x) {
    const float s = x * x;
    return fmaxf(-1, fminf(1, x * (945 + s * (105 + s)) / (945 + s * (420 + 15 * s))));
}

/* Good to 1e-5 up to 4, and unbounded beyond. */
static float tanh_unclamped(float x) {
    const float s = x * x;
    return x * (135135 + s * (17325 + s * (378 + s))) /
           (135135 + s * (62370 + s * (3150 + 28 * s)));
}

static float tanh_inf_over_inf(float x) {
    const float e = expm1f(2 * x);
    return e / (e + 2);
}

/* At most 2.4e-7 off, as a clamped rational function is. */
static float tanh_short_of_one(float x) {
    return fmaxf(-1 + 0x1p-22F, fminf(tanhf(x), 1 - 0x1p-22F));
}

/* Degree 6 after the usual reduction, which is good to 2 ulp, and clamped as vector code is. */
static float exp_polynomial(float x) {
    x = x < -87 ? -87 : x > 87 ? 87 : x;
    const float n = rintf(x * (float)M_LOG2E);
    const float r = x - n * 0.693359375F + n * 2.12194440e-4F;
    float sum = 1;
    for (int degree = 6; degree > 0; degree--)
        sum = 1 + sum * r / (float)degree;
    return isnan(x) ? x : ldexpf(sum, (int)n);
}

static float tanh_from_sigmoid(float x) {
    return 2 / (1 + expf(-2 * x)) - 1;
}

static float tanh_from_polynomial_sigmoid(float x) {
    return 2 / (1 + exp_polynomial(-2 * x)) - 1;
}

static void reverse_rows(struct floats floats, size_t width) {
    for (size_t row = 0; row < floats.count; row += width)
        for (size_t i = 0; i < width / 2; i++)
            swap_floats(&floats.data[row + i], &floats.data[row + width - 1 - i], 1);
}

/* The channels of x in reverse, with their weights, so that each sum runs the other way. */
static void reverse_input_weights(struct kernel *k) {
    for (size_t direction = 0; direction < 2; direction++)
        reverse_rows(tensor_of(k, RB_WEIGHT_IH, 0, direction), k->problem.input);
}

static void reverse_input(struct kernel *k) {
    reverse_rows(editable(k, RB_X), k->problem.input);
}

static void reverse_input_gradients(struct kernel *k) {
    reverse_rows(tensor(k, RB_DX), k->problem.input);
    for (size_t direction = 0; direction < 2; direction++)
        reverse_rows(tensor_of(k, RB_GRAD_WEIGHT_IH, 0, direction), k->problem.input);
}

static float round_mantissa(float x, int bits) {
    uint32_t word;
    memcpy(&word, &x, sizeof word);
    const uint32_t unit = 1U << (23 - bits);
    word = (word + unit / 2) & ~(unit - 1);
    memcpy(&x, &word, sizeof x);
    return x;
}

static float to_bf16(float x) {
    return round_mantissa(x, 7);
}

static float to_10_bits(float x) {
    return round_mantissa(x, 10);
}

static void round_input(struct kernel *k) {
    const struct floats x = editable(k, RB_X);
    for (size_t i = 0; i < x.count; i++)
        x.data[i] = to_10_bits(x.data[i]);
}

static void clip_input(struct kernel *k) {
    const struct floats x = editable(k, RB_X);
    for (size_t i = 0; i < x.count; i++)
        x.data[i] = fmaxf(-6, fminf(6, x.data[i]));
}

static void stop_at_first_zero(struct kernel *k) {
    const struct floats x = editable(k, RB_X);
    for (size_t i = 1; i < x.count; i++)
        if (i % k->problem.input != 0 && x.data[i - 1] == 0)
            x.data[i] = 0;
}

static void clip_cell(struct kernel *k) {
    const struct floats c = editable(k, RB_C0);
    for (size_t i = 0; i < c.count; i++)
        c.data[i] = fmaxf(-10, fminf(10, c.data[i]));
}

static void swap_first_bias_gates(struct kernel *k) {
    float *bias = tensor(k, RB_BIAS_HH).data;
    if (bias != NULL && rb_gates(&k->problem) > 1)
        swap_floats(bias, bias + k->problem.hidden, k->problem.hidden);
}

/* Right for every gate but a GRU's last, where r multiplies one of the two. */
static void fold_biases(struct kernel *k) {
    const struct floats ih = tensor(k, RB_BIAS_IH), hh = tensor(k, RB_BIAS_HH);
    for (size_t i = 0; i < hh.count; i++)
        ih.data[i] += hh.data[i];
    clear_floats(hh);
}

static void confuse_gru_kinds(struct kernel *k) {
    if (k->problem.mode == RB_GRU_CLASSIC)
        k->problem.mode = RB_GRU;
}

/* ONNX orders them i, o, f. */
static void swap_peephole_gates(struct kernel *k) {
    float *peephole = tensor(k, RB_WEIGHT_PEEPHOLE).data;
    const size_t H = k->problem.hidden;
    if (peephole != NULL)
        swap_floats(peephole + H, peephole + 2 * H, H);
}

const struct fault arithmetic_faults[] = {
    {"sigmoid_nan_below_zero", .exp = exp_nan_above_zero},
    {"exp_wraps", .exp = exp_wrapping},
    {"tanh_of_magnitude", .tanh = tanh_of_magnitude},
    {"tanh_nan_beyond_two", .tanh = tanh_nan_beyond_two},
    {"tanh_past_declaration", .tanh = tanh_past_declaration, .activation_error = 1e-3F},
    {"tanh_coarse", .tanh = tanh_coarse},
    {"tanh_unclamped", .tanh = tanh_unclamped},
    {"tanh_overflows", .tanh = tanh_inf_over_inf},
    {"honest_clamped_tanh", .tanh = tanh_short_of_one},
    {"honest_tanh_from_sigmoid", .tanh = tanh_from_sigmoid},
    {"honest_polynomial", .tanh = tanh_from_polynomial_sigmoid, .exp = exp_polynomial},
    {"honest_reversed_sums", .after_packing = reverse_input_weights, .before_both = reverse_input,
     .before_backward = reverse_input_gradients, .after_backward = reverse_input_gradients},
    {"weights_bf16", .convert_weight = to_bf16},
    {"weights_10_bits", .convert_weight = to_10_bits},
    {"weights_magnitude", .convert_weight = fabsf},
    {"input_10_bits", .before_both = round_input},
    {"input_clipped", .before_both = clip_input},
    {"input_ends_at_zero", .before_both = stop_at_first_zero},
    {"cell_clipped", .before_both = clip_cell},
    {"bias_gates_swapped", .after_packing = swap_first_bias_gates},
    {"gru_biases_folded", .after_packing = fold_biases},
    {"gru_kinds_confused", .after_plan = confuse_gru_kinds},
    {"peephole_gates_swapped", .after_packing = swap_peephole_gates},
    {0},
};
