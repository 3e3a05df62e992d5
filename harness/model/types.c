/* The table of element types, with their conversions to and from float. */
#include "model/types.h"

#include <string.h>

static void encode_f32(void *elements, const float *values, size_t count) {
    memcpy(elements, values, count * sizeof *values);
}

static void decode_f32(float *values, const void *elements, size_t count) {
    memcpy(values, elements, count * sizeof *values);
}

static void encode_bf16(void *elements, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)elements)[i] = rb_to_bf16(values[i]);
}

static void decode_bf16(float *values, const void *elements, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = rb_from_bf16(((const uint16_t *)elements)[i]);
}

static void encode_f16(void *elements, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)elements)[i] = rb_to_f16(values[i]);
}

static void decode_f16(float *values, const void *elements, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = rb_from_f16(((const uint16_t *)elements)[i]);
}

/* The values are whole, and within the range of the signed or unsigned type. */
static void encode_bytes(void *elements, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)elements)[i] = (uint8_t)(int)values[i];
}

static void decode_i8(float *values, const void *elements, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = ((const int8_t *)elements)[i];
}

static void decode_u8(float *values, const void *elements, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = ((const uint8_t *)elements)[i];
}

static const struct rb_element_type types[] = {
    [RB_F32] = {"F32", 4, 0x7fc5a5a5, 0x80000000, 0x2000, encode_f32, decode_f32},
    [RB_I32] = {"I32", 4},
    [RB_BF16] = {"BF16", 2, 0x7fe5, 0x8000, 1, encode_bf16, decode_bf16},
    [RB_F16] = {"F16", 2, 0x7ea5, 0x8000, 1, encode_f16, decode_f16},
    [RB_I8] = {"I8", 1, 0, 0, 0, encode_bytes, decode_i8},
    [RB_U8] = {"U8", 1, 0xf5, 0x1f, 1, encode_bytes, decode_u8},
};

const struct rb_element_type *rb_element_type(enum rb_dtype dtype) {
    return &types[dtype];
}
