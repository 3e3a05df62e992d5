/* Faults of int8 kernels: in the integer sums, in the scales, and in where and how they quantise.
 */
#include <math.h>

#include "kernel.h"

#define INT8 RB_FEATURE_INT8

enum integer_fault { EXACT, PAIRS_SATURATE, NO_ZERO_POINT, NEGATES_LEAST };

/* As real kernels do it: bytes times weights in 32 bits, less the shift times the weights' sum. */
static float integer_product(const float *weight, size_t row, const float *in, size_t width,
                             enum integer_fault fault) {
    struct kernel *k = running_kernel();
    if (k->problem.proj != 0) /* The row's scale could be either kind. */
        return row_product(weight, row, in, width);
    const struct format format = data_format(k);
    const float scale = tensor(k, RB_WEIGHT_SCALES).data[row];
    long sum = 0, weight_sum = 0;
    for (size_t first = 0; first < width; first += 2) {
        long pair = 0;
        for (size_t i = first; i < first + 2 && i < width; i++) {
            const long level = lrintf(weight[row * width + i] * scale);
            const long byte = rb_quantize(in[i], format.scale, format.shift);
            pair += level * byte;
            /* Moving the sign of a centred byte onto the weight leaves -128 as it is. */
            if (fault == NEGATES_LEAST && level == INT8_MIN && byte == 0)
                pair -= 2L * INT8_MIN * INT8_MIN;
            if (fault != NO_ZERO_POINT || i != 16)
                weight_sum += level;
        }
        if (fault == PAIRS_SATURATE)
            pair = lrint(fmax(INT16_MIN, fmin((double)pair, INT16_MAX)));
        sum += pair;
    }
    return (float)(sum - (long)format.shift * weight_sum) / (format.scale * scale);
}

static float exact_product(const float *weight, size_t row, const float *in, size_t width) {
    return integer_product(weight, row, in, width, EXACT);
}

static float saturating_product(const float *weight, size_t row, const float *in, size_t width) {
    return integer_product(weight, row, in, width, PAIRS_SATURATE);
}

static float product_without_zero_point(const float *weight, size_t row, const float *in,
                                        size_t width) {
    return integer_product(weight, row, in, width, NO_ZERO_POINT);
}

static float product_that_negates(const float *weight, size_t row, const float *in, size_t width) {
    return integer_product(weight, row, in, width, NEGATES_LEAST);
}

static void repeat_one_scale(struct kernel *k) {
    const struct floats scales = tensor(k, RB_WEIGHT_SCALES);
    if (k->problem.hidden >= 16)
        scales.data[scales.count - 2] = scales.data[scales.count - 3];
}

static void use_first_projection_scale(struct kernel *k) {
    const struct floats scales = tensor(k, RB_PROJ_SCALES);
    for (size_t i = 1; i < scales.count; i++)
        scales.data[i] = scales.data[0];
}

/* The weights' gates are reordered for the kernel, and their scales are not. */
static void swap_scales_of_gates(struct kernel *k) {
    float *scales = tensor(k, RB_WEIGHT_SCALES).data;
    if (rb_gates(&k->problem) == 3)
        swap_floats(scales, scales + k->problem.hidden, k->problem.hidden);
}

static void assume_middle_shift(struct kernel *k) {
    tensor(k, RB_QUANTIZATION).data[1] = 128;
}

static bool weight_scales_are_packed(const struct kernel *k, const struct rb_tensor *given,
                                     const float *old) {
    (void)old;
    return given->role == RB_WEIGHT_SCALES && k->calls_in_plan > 0;
}

static bool quantization_is_packed(const struct kernel *k, const struct rb_tensor *given,
                                   const float *old) {
    (void)old;
    return given->role == RB_QUANTIZATION && k->calls_in_plan > 0;
}

static void wrap_values(struct format format, float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = rb_dequantize((uint8_t)lrintf(values[i] * format.scale + format.shift),
                                  format.scale, format.shift);
}

/* As if the bytes were signed and symmetric: from -127. */
static void clamp_from_one(struct format format, float *values, size_t count) {
    round_values(format, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fmaxf(values[i], rb_dequantize(1, format.scale, format.shift));
}

static void round_only_projected(struct format format, float *values, size_t count) {
    const struct rb_problem *p = &running_kernel()->problem;
    if (p->proj == 0 || p->proj == p->hidden || count != p->hidden)
        round_values(format, values, count);
}

/* A classic GRU's step rounds r*h, then h. */
static void round_only_state(struct format format, float *values, size_t count) {
    static _Thread_local bool is_reset_product;
    const struct rb_problem *p = &running_kernel()->problem;
    is_reset_product = p->mode == RB_GRU_CLASSIC && p->direction != RB_BI_SUM && !is_reset_product;
    if (!is_reset_product)
        round_values(format, values, count);
}

static void add_shift_twice(struct kernel *k) {
    const struct rb_tensor *y = descriptor(k, RB_Y, 0, 0);
    uint8_t *bytes = y->data;
    for (size_t i = 0; i < elements_of(y) && k->problem.direction == RB_BI_SUM; i++)
        bytes[i] = (uint8_t)fminf(255, (float)bytes[i] + data_format(k).shift);
}

static void pad_with_zero_bytes(struct kernel *k) {
    const int32_t *lengths = rb_find(k->given, RB_LENGTHS, 0, 0);
    const struct rb_tensor *y = descriptor(k, RB_Y, 0, 0);
    for (size_t n = 0; n < k->problem.batch && lengths != NULL; n++)
        for (size_t t = (size_t)lengths[n]; t < k->problem.seq; t++)
            memset((uint8_t *)y->data + t * y->strides[0] + n * y->strides[1], 0, y->dims[2]);
}

static void start_from_zero_bytes(struct kernel *k) {
    const struct rb_problem *p = &k->problem;
    const size_t count = p->layers * rb_directions(p) * p->batch * rb_state_width(p);
    if (!p->state)
        redirect(k, RB_H0, memset(fit(&k->kept, count), 0, count));
}

const struct fault int8_faults[] = {
    {"int8_pairs_saturate", INT8 | RB_FEATURE_FULL_WEIGHTS, .row_product = saturating_product},
    {"int8_negates_least", INT8 | RB_FEATURE_FULL_WEIGHTS, .row_product = product_that_negates},
    {"int8_no_zero_point", INT8, .row_product = product_without_zero_point},
    {"int8_one_scale", INT8, .after_packing = repeat_one_scale},
    {"int8_one_projection_scale", INT8, .after_packing = use_first_projection_scale},
    {"int8_scales_by_gate", INT8, .after_packing = swap_scales_of_gates},
    {"int8_assumes_shift", INT8, .after_packing = assume_middle_shift},
    {"int8_stale_scales", INT8, .skips_packing = weight_scales_are_packed},
    {"int8_stale_quantization", INT8, .skips_packing = quantization_is_packed},
    {"int8_wraps", INT8, .round_values = wrap_values},
    {"int8_clamps_from_one", INT8, .round_values = clamp_from_one},
    {"int8_unrounded_state", INT8, .round_values = round_nothing},
    {"int8_unrounded_projection", INT8, .round_values = round_only_projected},
    {"int8_unrounded_reset", INT8, .round_values = round_only_state},
    {"int8_sum_shifts_twice", INT8, .after_forward = add_shift_twice},
    {"int8_pads_with_zero", INT8, .after_forward = pad_with_zero_bytes},
    {"int8_starts_from_zero", INT8, .before_forward = start_from_zero_bytes},
    {"honest_integer_sums", INT8 | RB_FEATURE_FULL_WEIGHTS, .row_product = exact_product},
    {"honest_saturating_pairs", INT8, .row_product = saturating_product},
    {0},
};
