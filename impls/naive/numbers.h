/* Between a tensor's elements and fp32, in which all arithmetic is done. */
#ifndef NAIVE_NUMBERS_H
#define NAIVE_NUMBERS_H

#include <rnnbench.h>

/* Only the two integer types use scale and shift. */
struct format {
    enum rb_dtype dtype;
    float scale, shift;
};

static inline float element(struct format format, const void *data, size_t index) {
    switch (format.dtype) {
    case RB_BF16:
        return rb_from_bf16(((const uint16_t *)data)[index]);
    case RB_F16:
        return rb_from_f16(((const uint16_t *)data)[index]);
    case RB_I8:
        return (float)((const int8_t *)data)[index] / format.scale;
    case RB_U8:
        return rb_dequantize(((const uint8_t *)data)[index], format.scale, format.shift);
    default:
        return ((const float *)data)[index];
    }
}

/* No output is RB_I8. */
static inline void set_element(struct format format, void *data, size_t index, float value) {
    switch (format.dtype) {
    case RB_BF16:
        ((uint16_t *)data)[index] = rb_to_bf16(value);
        break;
    case RB_F16:
        ((uint16_t *)data)[index] = rb_to_f16(value);
        break;
    case RB_U8:
        ((uint8_t *)data)[index] = rb_quantize(value, format.scale, format.shift);
        break;
    default:
        ((float *)data)[index] = value;
    }
}

static inline void round_values(struct format format, float *values, size_t count) {
    const float scale = format.scale, shift = format.shift;
    for (size_t i = 0; i < count && format.dtype != RB_F32; i++) {
        if (format.dtype == RB_BF16)
            values[i] = rb_from_bf16(rb_to_bf16(values[i]));
        else if (format.dtype == RB_F16)
            values[i] = rb_from_f16(rb_to_f16(values[i]));
        else
            values[i] = rb_dequantize(rb_quantize(values[i], scale, shift), scale, shift);
    }
}

static inline float row_product(const float *weight, size_t row, const float *in, size_t width) {
    float sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += weight[row * width + k] * in[k];
    return sum;
}

#endif
