#include "model/types.h"

#include <string.h>

static void encode_f32(void *elements, const float *values, size_t count) {
    memcpy(elements, values, count * sizeof *values);
}

static void decode_f32(float *values, const void *elements, size_t count) {
    memcpy(values, elements, count * sizeof *values);
}

static const struct rb_element_type types[] = {
    [RB_F32] = {"F32", 4, 0x7fc5a5a5, 0x80000000, 0x2000, encode_f32, decode_f32},
    [RB_I32] = {"I32", 4},
};

const struct rb_element_type *rb_element_type(enum rb_dtype dtype) {
    return &types[dtype];
}
