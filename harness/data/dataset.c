/* Expands a data set's distinct rows into the inputs and lengths of the whole batch. */
#include "data/dataset.h"

#include <float.h>
#include <math.h>
#include <string.h>

void rb_dataset_free(rb_dataset *data) {
    for (size_t i = 0; i < data->slots->len; i++) {
        if (!data->parameters_borrowed || rb_slot_at(data->slots, i)->kind != RB_KIND_PARAMETER)
            g_free(data->inputs[i]);
        g_free(data->expected[i]);
        g_free(data->parts[i]);
    }
    g_free(data->inputs);
    g_free(data->expected);
    g_free(data->parts);
    for (size_t role = 0; role < RB_ROLE_COUNT; role++)
        g_free(data->replaced[role]);
    g_hash_table_unref(data->judged);
    g_clear_pointer(&data->limited, g_ptr_array_unref);
    g_free(data->row_of);
    g_free(data->gradient_scale);
    g_free(data->copies);
    g_free(data->lengths);
    g_array_unref(data->slots);
    g_free(data);
}

static bool is_poisoned(const rb_dataset *data, size_t slot, size_t outer, size_t row) {
    const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
    if (data->recipe.poison.place == RB_POISON_PADDING)
        return rb_dataset_is_padding(data, slot, outer, data->row_of[row]);
    return tensor->kind != RB_KIND_PARAMETER && rb_dataset_is_spoilt(data, slot, row);
}

const float *rb_dataset_vector(const rb_dataset *data, size_t slot, size_t vector, float *scratch) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    const size_t row = vector % extent.batch;
    const float *kept =
        data->inputs[slot] + rb_dataset_offset(data, extent, vector / extent.batch, row);
    if (is_poisoned(data, slot, vector / extent.batch, row)) {
        const float poison = data->recipe.poison.infinite ? INFINITY : NAN;
        for (size_t unit = 0; unit < extent.width; unit++)
            scratch[unit] = copysignf(poison, kept[unit]);
        return scratch;
    }
    const float scale = rb_dataset_scale(data, slot, row);
    if (scale == 1)
        return kept;
    for (size_t unit = 0; unit < extent.width; unit++)
        scratch[unit] = kept[unit] * scale;
    return scratch;
}

float *rb_dataset_input(const rb_dataset *data, size_t slot) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    float *values = g_new(float, (extent.outer * extent.batch * extent.width));
    for (size_t vector = 0; vector < extent.outer * extent.batch; vector++) {
        float *place = values + vector * extent.width;
        memmove(place, rb_dataset_vector(data, slot, vector, place), extent.width * sizeof *place);
    }
    return values;
}

void rb_dataset_lengths(const rb_dataset *data, int32_t *lengths) {
    for (size_t row = 0; row < data->c.problem.batch; row++)
        lengths[row] = data->lengths[data->row_of[row]];
}

bool rb_dataset_overflows(const rb_dataset *data, const struct rb_precision *precision) {
    const bool is_wider =
        precision != NULL && data->c.problem.dtype == RB_F32 && precision->largest < FLT_MAX;
    for (size_t slot = 0; is_wider && slot < data->slots->len; slot++)
        for (size_t at = data->inputs[slot] != NULL ? rb_dataset_count(data, slot) : 0; at-- > 0;)
            if (fabsf(data->inputs[slot][at]) > precision->largest)
                return true;
    return data->overflows;
}
