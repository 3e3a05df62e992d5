/* Converts dense floats to and from a plugin's element types and strides, and marks the gaps. */
#include "arena/codec.h"

#include <string.h>

#include "data/quantize.h"
#include "judge/compare.h"
#include "model/types.h"

/* A tensor as runs of adjacent elements, in the order of its dense values. */
struct vectors {
    size_t count, width;
    size_t gap; /* Elements between one and the next in memory. */
    const struct rb_element_type *type;
};

static bool has_batch_axis(const struct rb_tensor *tensor) {
    const enum rb_axes axes = rb_role_facts(tensor->role).axes;
    return axes == RB_AXES_STEPS || axes == RB_AXES_STATES;
}

static struct vectors vectors_of(const struct rb_tensor *tensor) {
    const size_t *dims = tensor->dims;
    const struct rb_element_type *type = rb_element_type(tensor->dtype);
    if (!has_batch_axis(tensor))
        return (struct vectors){1, dims[0] * dims[1] * dims[2], 0, type};
    const size_t pitch = MIN(tensor->strides[0], tensor->strides[1]);
    return (struct vectors){dims[0] * dims[1], dims[2], pitch - dims[2], type};
}

static size_t vector_offset(const struct rb_tensor *tensor, size_t vector) {
    const size_t outer = vector / tensor->dims[1], row = vector % tensor->dims[1];
    return (outer * tensor->strides[0] + row * tensor->strides[1]) *
           rb_element_type(tensor->dtype)->bytes;
}

static char *vector_at(const struct rb_tensor *tensor, size_t vector) {
    return (char *)tensor->data + vector_offset(tensor, vector);
}

/* The byte offset of the gap after a vector, which must not be the last. */
static size_t gap_offset(const struct rb_tensor *tensor, struct vectors all, size_t vector) {
    return vector_offset(tensor, vector) + all.width * all.type->bytes;
}

struct rb_tensor rb_describe_tensor(const struct rb_problem *problem, const struct rb_slot *slot) {
    const size_t *dims = slot->dims;
    struct rb_strides strides = {dims[1] * dims[2], dims[2]};
    if (rb_role_facts(slot->role).follows_layout)
        strides = rb_sequence_strides(problem, dims[2]);
    return (struct rb_tensor){
        .size = sizeof(struct rb_tensor),
        .role = slot->role,
        .dtype = slot->dtype,
        .rank = slot->rank,
        .dims = {dims[0], dims[1], dims[2]},
        .layer = slot->layer,
        .direction = slot->direction,
        .strides = {strides.step, strides.row, 1},
    };
}

size_t rb_tensor_span(const struct rb_tensor *tensor) {
    const struct vectors all = vectors_of(tensor);
    return gap_offset(tensor, all, all.count - 1);
}

static void mark_gaps(const struct rb_tensor *tensor) {
    const struct vectors all = vectors_of(tensor);
    for (size_t vector = 0; all.gap > 0 && vector + 1 < all.count; vector++)
        memset((char *)tensor->data + gap_offset(tensor, all, vector), RB_UNUSED_BYTE,
               all.gap * all.type->bytes);
}

static struct rb_levels levels_of(const struct rb_tensor *tensor, const rb_dataset *data) {
    const struct rb_slot slot = {
        .role = tensor->role, .dtype = tensor->dtype, .dims = {tensor->dims[0], tensor->dims[1]}};
    return rb_levels_of(data, &slot);
}

/* `values` may lie in `scratch`, which has room for the vector. */
static void encode_vector(void *elements, struct vectors all, struct rb_levels levels,
                          const float *values, float *scratch) {
    if (levels.scales != NULL) {
        values = memmove(scratch, values, all.width * sizeof *scratch);
        rb_to_levels(levels, scratch, all.width);
    }
    all.type->encode(elements, values, all.width);
}

void rb_encode_input(const struct rb_tensor *tensor, const rb_dataset *data, size_t slot) {
    if (tensor->role == RB_LENGTHS) {
        rb_dataset_lengths(data, tensor->data);
        return;
    }
    const struct vectors all = vectors_of(tensor);
    const struct rb_levels levels = levels_of(tensor, data);
    g_autofree float *scratch = g_new(float, all.width);
    for (size_t vector = 0; vector < all.count; vector++)
        encode_vector(vector_at(tensor, vector), all, levels,
                      rb_dataset_vector(data, slot, vector, scratch), scratch);
    mark_gaps(tensor);
}

/* Writes the low bytes of `bits` to every element, by copying ever larger filled parts. */
static void repeat_bits(char *elements, struct vectors all, uint32_t bits) {
    const uint32_t low_first = GUINT32_TO_LE(bits);
    const size_t bytes = all.width * all.type->bytes;
    memcpy(elements, &low_first, all.type->bytes);
    for (size_t done = all.type->bytes; done < bytes; done *= 2)
        memcpy(elements + done, elements, MIN(done, bytes - done));
}

void rb_encode_fill(const struct rb_tensor *tensor, const rb_dataset *data, size_t slot,
                    enum rb_fill fill) {
    const struct vectors all = vectors_of(tensor);
    g_autofree float *scratch = g_new(float, all.width);
    for (size_t vector = 0; vector < all.count; vector++) {
        if (fill == RB_FILL_PATTERN && data->parts[slot] != NULL) {
            rb_pattern_vector(data, slot, vector, scratch);
            encode_vector(vector_at(tensor, vector), all, levels_of(tensor, data), scratch,
                          scratch);
        } else {
            repeat_bits(vector_at(tensor, vector), all, fill == RB_FILL_NAN ? all.type->poison : 0);
        }
    }
    mark_gaps(tensor);
}

void rb_encode_values(const struct rb_tensor *tensor, const rb_dataset *data, const float *values) {
    const struct vectors all = vectors_of(tensor);
    const struct rb_levels levels = levels_of(tensor, data);
    g_autofree float *scratch = g_new(float, all.width);
    for (size_t vector = 0; vector < all.count; vector++)
        encode_vector(vector_at(tensor, vector), all, levels, values + vector * all.width, scratch);
    mark_gaps(tensor);
}

GBytes *rb_decode(const struct rb_tensor *tensor, const rb_dataset *data) {
    const struct vectors all = vectors_of(tensor);
    const size_t count = all.count * all.width;
    const bool in_order = all.gap == 0 && tensor->strides[0] >= tensor->strides[1];
    if (tensor->dtype == RB_F32 && in_order)
        return g_bytes_new_static(tensor->data, rb_tensor_span(tensor));
    float *values = g_new(float, count);
    for (size_t vector = 0; vector < all.count; vector++)
        all.type->decode(values + vector * all.width, vector_at(tensor, vector), all.width);
    rb_from_levels(levels_of(tensor, data), values, count);
    return g_bytes_new_take(values, count * sizeof *values);
}

bool rb_is_unwritten(const struct rb_tensor *tensor, size_t index) {
    const struct vectors all = vectors_of(tensor);
    uint32_t low_first = 0;
    memcpy(&low_first, vector_at(tensor, index / all.width) + index % all.width * all.type->bytes,
           all.type->bytes);
    const uint32_t sign = tensor->dtype == RB_U8 ? 0 : all.type->sign_mask;
    return (GUINT32_FROM_LE(low_first) & ~sign) == all.type->poison;
}

size_t rb_first_used_byte(const void *bytes, size_t count) {
    const unsigned char *byte = bytes;
    if (count == 0 || (byte[0] == RB_UNUSED_BYTE && memcmp(byte, byte + 1, count - 1) == 0))
        return count;
    size_t first = 0;
    while (first < count && byte[first] == RB_UNUSED_BYTE)
        first++;
    return first;
}

bool rb_find_written_gap(const struct rb_tensor *tensor, size_t *offset) {
    const struct vectors all = vectors_of(tensor);
    const size_t bytes = all.gap * all.type->bytes;
    for (size_t vector = 0; bytes > 0 && vector + 1 < all.count; vector++) {
        const size_t start = gap_offset(tensor, all, vector);
        *offset = start + rb_first_used_byte((const char *)tensor->data + start, bytes);
        if (*offset < start + bytes)
            return true;
    }
    return false;
}

const char *rb_name_byte(const struct rb_tensor *tensor, size_t offset, bool *in_gap) {
    const struct vectors all = vectors_of(tensor);
    const size_t element = offset / all.type->bytes, pitch = all.width + all.gap;
    *in_gap = element % pitch >= all.width;
    if (!*in_gap)
        return rb_intern_printf("element %zu", element);
    return rb_intern_printf("the gap after step %zu, row %zu",
                            element / tensor->strides[0] % tensor->dims[0],
                            element / tensor->strides[1] % tensor->dims[1]);
}
