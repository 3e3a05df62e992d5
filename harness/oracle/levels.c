#include "oracle/levels.h"

#include <math.h>

static const float *parameter(const rb_dataset *data, enum rb_role role) {
    return data->inputs[rb_slot_find(data->slots, role, 0, 0)];
}

struct rb_levels rb_state_levels(const rb_dataset *data) {
    if (data->c.problem.dtype != RB_I8)
        return (struct rb_levels){0};
    const float *quantization = parameter(data, RB_QUANTIZATION);
    return (struct rb_levels){quantization, SIZE_MAX, quantization[1], 0, UINT8_MAX};
}

struct rb_levels rb_levels_of(const rb_dataset *data, const struct rb_slot *slot) {
    if (slot->dtype != RB_I8)
        return slot->dtype == RB_U8 ? rb_state_levels(data) : (struct rb_levels){0};
    const enum rb_role role = slot->role == RB_WEIGHT_HR ? RB_PROJ_SCALES : RB_WEIGHT_SCALES;
    return (struct rb_levels){parameter(data, role), slot->dims[1], 0, INT8_MIN, INT8_MAX};
}

void rb_to_levels(struct rb_levels levels, float *values, size_t count) {
    /* Adding this rounds to a whole number, and unlike rintf it takes no call. */
    const float rounder = 0x1.8p23F;
    for (size_t first = 0; levels.scales != NULL && first < count; first += levels.width) {
        const float scale = levels.scales[first / levels.width];
        for (size_t at = first; at < first + MIN(levels.width, count); at++) {
            const float level = values[at] * scale + levels.shift;
            values[at] = MIN(MAX(level, levels.lowest), levels.highest) + rounder - rounder;
        }
    }
}

void rb_from_levels(struct rb_levels levels, float *values, size_t count) {
    for (size_t first = 0; levels.scales != NULL && first < count; first += levels.width) {
        const float scale = levels.scales[first / levels.width];
        for (size_t at = first; at < first + MIN(levels.width, count); at++)
            values[at] = (values[at] - levels.shift) / scale;
    }
}

struct rb_range rb_range_of(struct rb_levels state_levels) {
    if (state_levels.scales == NULL)
        return (struct rb_range){-INFINITY, INFINITY};
    const double scale = state_levels.scales[0], shift = state_levels.shift;
    return (struct rb_range){-shift / scale, (state_levels.highest - shift) / scale};
}
