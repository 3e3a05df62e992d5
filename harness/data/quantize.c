/* Chooses the scales of int8, and rounds drawn values to int8, bf16 or f16. */
#include "data/quantize.h"

#include <math.h>

#include "base/rng.h"
#include "data/precision.h"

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
    for (size_t first = 0, row = 0; levels.scales != NULL && first < count; first += levels.width) {
        const float scale = levels.scales[row++];
        for (size_t at = first; at < first + MIN(levels.width, count); at++) {
            const float level = values[at] * scale + levels.shift;
            values[at] = MIN(MAX(level, levels.lowest), levels.highest) + rounder - rounder;
        }
    }
}

void rb_from_levels(struct rb_levels levels, float *values, size_t count) {
    for (size_t first = 0, row = 0; levels.scales != NULL && first < count; first += levels.width) {
        const float scale = levels.scales[row++];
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

/* x and h share one scale. This gives them about +-2, and the other about +-0.3. */
#define USUAL_SCALE 60
#define CLIPPING_SCALE 400
/* The factor by which the recipe's `touch_ups` change a scale. */
#define TOUCHED 0.7F
#define LONG_SUM 1000

void rb_round_values(enum rb_dtype dtype, float *values, size_t count) {
    const float largest = (float)rb_precision_of(RB_F16, 0)->largest;
    for (size_t at = 0; dtype == RB_BF16 && at < count; at++)
        values[at] = rb_from_bf16(rb_to_bf16(values[at]));
    for (size_t at = 0; dtype == RB_F16 && at < count; at++)
        values[at] = rb_from_f16(rb_to_f16(CLAMP(values[at], -largest, largest)));
}

static void fit(const rb_dataset *data, size_t slot) {
    const struct rb_levels levels = rb_levels_of(data, rb_slot_at(data->slots, slot));
    const size_t count = rb_dataset_count(data, slot);
    rb_round_values(rb_dataset_type(data), data->inputs[slot], count);
    rb_to_levels(levels, data->inputs[slot], count);
    rb_from_levels(levels, data->inputs[slot], count);
}

/* The shift is seldom 128, and far from it when h clips. */
static void choose_quantization(float *values, bool clipping, struct rb_rng *rng) {
    values[0] = (float)((clipping ? CLIPPING_SCALE : USUAL_SCALE) * (1 + rb_rng_signed(rng) / 16));
    values[1] = (float)(116 + rb_rng_below(rng, 25));
    if (clipping)
        values[1] += rb_rng_below(rng, 2) == 0 ? -40 : 40;
}

/* For each row, the largest weight of all matrices that share its scale. Rows of drawn weights have
 * one bound whatever their width, so that only the factors below set their scales apart. */
static void find_largest(const rb_dataset *data, const float *scales, float *largest, size_t rows) {
    const float bound = data->c.file != NULL ? 0x1p-20F : 1 / sqrtf((float)data->c.problem.hidden);
    for (size_t row = 0; row < rows; row++)
        largest[row] = bound;
    for (size_t i = 0; rb_slot_at(data->slots, i)->kind == RB_KIND_PARAMETER; i++) {
        const struct rb_levels levels = rb_levels_of(data, rb_slot_at(data->slots, i));
        for (size_t row = 0; levels.scales == scales && row < rows; row++)
            for (size_t at = row * levels.width; at < (row + 1) * levels.width; at++)
                largest[row] = MAX(largest[row], fabsf(data->inputs[i][at]));
    }
}

/* Scales that all came from their rows' maxima would nearly agree, and could stand in for each
 * other. So seeded neighbours differ by a third or more. */
static void choose_scales(const rb_dataset *data, size_t slot, bool common, struct rb_rng *rng) {
    static const float factors[] = {1, 0.75F, 0.56F};
    const size_t rows = rb_dataset_count(data, slot), choices = G_N_ELEMENTS(factors);
    float *scales = data->inputs[slot];
    g_autofree float *largest = g_new(float, rows);
    find_largest(data, scales, largest, rows);
    for (size_t row = 0; common && row < rows; row++)
        largest[0] = MAX(largest[0], largest[row]);
    const float top = (float)(data->c.problem.full_weights ? INT8_MAX : RB_MOST_OF_SEVEN_BITS) *
                      (float)(1 - rb_rng_unit(rng) / 32);
    for (size_t row = 0, choice = 0; row < rows; row++) {
        scales[row] = top * factors[choice] / largest[common ? 0 : row];
        if (!common && data->c.file == NULL)
            choice = (choice + 1 + rb_rng_below(rng, choices - 1)) % choices;
    }
}

static void choose_parameter(const rb_dataset *data, size_t slot, const struct rb_recipe *recipe) {
    const struct rb_problem *p = &data->c.problem;
    const enum rb_role role = rb_slot_at(data->slots, slot)->role;
    const bool common = role == RB_PROJ_SCALES ? p->common_proj_scale : p->common_scale;
    const size_t count = rb_dataset_count(data, slot);
    struct rb_rng rng = rb_rng_new(recipe->seed, (uint64_t)recipe->weights_draw << 32 | role);
    float *values = data->inputs[slot];
    if (role == RB_QUANTIZATION)
        choose_quantization(values, recipe->clipping, &rng);
    else
        choose_scales(data, slot, common, &rng);

    if (!rb_dataset_is_touched_up(data, slot))
        return;
    const size_t touched = role != RB_QUANTIZATION && common ? count : 1;
    for (size_t at = 0; at < touched; at++)
        values[at] *= TOUCHED;
}

/* Vectors take turns: all lowest, all highest, and a mix of the two. */
static void push_to_extremes(const rb_dataset *data, size_t index, uint32_t draw) {
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    struct rb_levels levels = rb_levels_of(data, slot);
    if (levels.scales == NULL)
        return;
    if (slot->dtype == RB_I8 && !data->c.problem.full_weights) {
        levels.lowest = -RB_MOST_OF_SEVEN_BITS;
        levels.highest = RB_MOST_OF_SEVEN_BITS;
    }
    const size_t width = slot->dims[slot->rank - 1], count = rb_dataset_count(data, index);
    struct rb_rng rng = rb_rng_new(data->recipe.seed + draw, index);
    for (size_t at = 0; at < count; at++) {
        const size_t turn = (at / width + draw) % 3;
        const bool is_high = turn == 2 ? rb_rng_below(&rng, 2) == 1 : turn == 1;
        data->inputs[index][at] = is_high ? levels.highest : levels.lowest;
    }
    rb_from_levels(levels, data->inputs[index], count);
}

/* Raises the weights' scales until a sum of extreme products no longer saturates its gate, which
 * would hide any error. Very long sums are smaller still: in fp32, equal terms all round alike. */
static void scale_for_extremes(const rb_dataset *data, size_t slot) {
    const struct rb_problem *p = &data->c.problem;
    const bool projects = rb_slot_at(data->slots, slot)->role == RB_PROJ_SCALES;
    const float terms = (float)(projects ? p->hidden : p->input + rb_state_width(p));
    const float shrinking = MAX(1, terms / LONG_SUM) / (data->recipe.clipping ? 4.0F : 1.0F);
    for (size_t row = 0; row < rb_dataset_count(data, slot); row++)
        data->inputs[slot][row] *= 1.5F * terms * shrinking / sqrtf((float)p->hidden);
}

void rb_fit_parameters(rb_dataset *data, const struct rb_recipe *recipe) {
    const size_t count = rb_slot_find(data->slots, RB_X, 0, 0);
    for (size_t i = 0; i < count; i++)
        if (data->inputs[i] == NULL)
            data->inputs[i] = g_new(float, rb_dataset_count(data, i));
    for (size_t i = 0; i < count; i++)
        if (rb_is_quantization(rb_slot_at(data->slots, i)->role))
            choose_parameter(data, i, recipe);
    const bool extreme = recipe->edit.kind == RB_EXTREME_LEVELS;
    for (size_t i = 0; extreme && i < count; i++) {
        const enum rb_role role = rb_slot_at(data->slots, i)->role;
        if (role == RB_WEIGHT_SCALES || role == RB_PROJ_SCALES)
            scale_for_extremes(data, i);
    }
    for (size_t i = 0; i < count; i++) {
        if (extreme)
            push_to_extremes(data, i, 0);
        fit(data, i);
    }
}

void rb_fit_inputs(const rb_dataset *data) {
    for (size_t i = rb_slot_find(data->slots, RB_X, 0, 0); i < data->slots->len; i++) {
        if (data->inputs[i] == NULL)
            continue;
        if (data->recipe.edit.kind == RB_EXTREME_LEVELS)
            push_to_extremes(data, i, data->recipe.inputs_draw);
        fit(data, i);
    }
}
