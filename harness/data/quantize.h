/* Fits fp32 values to the narrow types: the levels and scales of int8, and the values that bf16
 * and f16 hold. */
#ifndef RB_DATA_QUANTIZE_H
#define RB_DATA_QUANTIZE_H

#include "data/dataset.h"

/* How the values of an int8 tensor lie on its whole-numbered levels. */

/* level = value * scale + shift, with a scale for each `width` values. */
struct rb_levels {
    const float *scales; /* NULL for a tensor that holds its values themselves. */
    size_t width;
    float shift, lowest, highest;
};

/* The data set gives the quantisation parameters alone, so the slot may be of another shape. */
struct rb_levels rb_levels_of(const rb_dataset *data, const struct rb_slot *slot);
/* The levels of x, h and y, which share one scale. */
struct rb_levels rb_state_levels(const rb_dataset *data);

/* Both convert in place, from the tensor's first value on. rb_to_levels rounds and clamps. */
void rb_to_levels(struct rb_levels levels, float *values, size_t count);
void rb_from_levels(struct rb_levels levels, float *values, size_t count);

/* The least and the most that a state can be: infinite unless it is quantised. */
struct rb_range {
    double least, most;
};

struct rb_range rb_range_of(struct rb_levels state_levels);

static inline double rb_clamped(struct rb_range range, double value) {
    return CLAMP(value, range.least, range.most);
}

/* Turns drawn fp32 values into those that a narrower type holds exactly. */

/* With int8, this first chooses the quantisation parameters. */
void rb_fit_parameters(rb_dataset *data, const struct rb_recipe *recipe);
void rb_fit_inputs(const rb_dataset *data);

/* Rounds to bf16 or f16, saturating at the largest value. With other types it does nothing. */
void rb_round_values(enum rb_dtype dtype, float *values, size_t count);

#endif
