#include "oracle/fill.h"

#include "base/clones.h"
#include "base/rng.h"
#include "model/cells.h"
#include "oracle/data_kinds.h"
#include "oracle/edits.h"
#include "oracle/fitting.h"

/* Large enough to wreck any sum that takes it in, and still finite after one. */
#define PADDING_NOISE 1e3
#define OUTLIER_SCALE 20
#define SUBNORMAL_SCALE 1e-39

static struct rb_rng stream_for(const struct rb_slot *slot, uint64_t seed, uint64_t draw) {
    return rb_rng_new(seed, draw << 32 | slot->layer << 8 | slot->direction << 7 | slot->role);
}

__attribute__((always_inline)) static inline void draw_uniform(float *values, size_t count,
                                                               double bound, struct rb_rng *rng) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(bound * rb_rng_signed(rng));
}

RB_FOR_WIDE_VECTORS static void draw_uniform_widely(float *values, size_t count, double bound,
                                                    struct rb_rng *rng) {
    draw_uniform(values, count, bound, rng);
}

/* PyTorch's default scale. Larger recurrent weights make the network chaotic. */
static void draw_weights(float *values, size_t count, size_t hidden, struct rb_rng *rng) {
    const double bound = 1 / sqrt((double)hidden);
    if (rb_has_wide_vectors())
        draw_uniform_widely(values, count, bound, rng);
    else
        draw_uniform(values, count, bound, rng);
}

/* A third of the units go far past where exp() overflows; a sixth go to the bend, where
 * approximations hand over to their clamps. */
static float saturating_offset(const struct rb_problem *p, bool has_relu, struct rb_rng *rng) {
    static const float offsets[] = {50, 90, 1e4F, 50, 90, 1e4F, 4, 9, 17};
    const size_t pick = rb_rng_below(rng, 2 * G_N_ELEMENTS(offsets));
    if (pick >= G_N_ELEMENTS(offsets))
        return 0;
    const bool negative = rb_rng_below(rng, 2) == 0;
    /* 1e4 would hide every other unit's error: as ReLU's output, or as a weight that dx meets. */
    const bool passed_on = !p->bias || (has_relu && !negative);
    const float offset = passed_on ? MIN(offsets[pick], 90) : offsets[pick];
    return negative ? -offset : offset;
}

static void fill_parameter(const rb_dataset *data, size_t index, const struct rb_recipe *recipe) {
    const struct rb_problem *p = &data->c.problem;
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    float *values = data->inputs[index];
    const size_t count = rb_slot_elements(slot), width = slot->dims[1];
    struct rb_rng rng = stream_for(slot, recipe->seed, recipe->weights_draw);
    draw_weights(values, count, p->hidden, &rng);

    if (rb_dataset_is_touched_up(data, index))
        draw_weights(values + count - width, width, p->hidden, &rng);

    if (recipe->swapped && slot->rank == 2) {
        struct rb_rng places = stream_for(slot, ~recipe->seed, recipe->weights_draw);
        float *one = &values[rb_rng_below(&places, count)],
              *other = &values[rb_rng_below(&places, count)];
        const float held = *one;
        *one = *other;
        *other = held;
    }

    /* Without biases, the first input channel is held at 1 and stands in for them. */
    const bool carries_offsets =
        p->bias ? slot->role == RB_BIAS_IH : slot->role == RB_WEIGHT_IH && slot->layer == 0;
    if (data->c.data != RB_DATA_SATURATED || !carries_offsets)
        return;
    const rb_graph graph = rb_cell_graph(p);
    for (size_t row = 0; row < slot->dims[0]; row++)
        values[row * width] += saturating_offset(p, rb_has_relu(&graph), &rng);
}

/* A share, which is now and then at either end of its range. */
static double draw_attention(struct rb_rng *rng) {
    const double value = 1.2 * rb_rng_unit(rng) - 0.1;
    return CLAMP(value, 0, 1);
}

static double draw_input(const struct rb_case *c, const struct rb_slot *slot, size_t vector,
                         size_t unit, struct rb_rng *rng) {
    if (slot->role == RB_ATTENTION)
        return draw_attention(rng);
    /* It is for very wide inputs, and this is several times faster to draw. */
    if (c->data == RB_DATA_BALANCED)
        return rb_rng_signed(rng) + rb_rng_signed(rng) + rb_rng_signed(rng);
    const double value = rb_rng_normal(rng);
    /* Every other value stays normal, so that the outputs still tell right from wrong. */
    if (c->data == RB_DATA_SUBNORMAL && (vector + unit) % 2 == 1)
        return value * SUBNORMAL_SCALE;
    if (c->data == RB_DATA_SATURATED && slot->role == RB_X && unit == 0 && !c->problem.bias)
        return 1;
    if (c->data == RB_DATA_SATURATED && slot->role == RB_C0 && rb_rng_below(rng, 8) == 0)
        return value * 50;
    return value;
}

/* As after a ReLU or an embedding: a blank vector now and then, many zeros, a few large values. */
static double sparse_factor(const struct rb_slot *slot, size_t vector, struct rb_rng *rng) {
    const size_t pick = rb_rng_below(rng, 12);
    if (slot->axes == RB_AXES_STATES || vector % 5 == 2 || pick < 4)
        return 0;
    return pick == 4 && slot->role != RB_ATTENTION ? OUTLIER_SCALE : 1;
}

static void fill_input(const rb_dataset *data, size_t index, const struct rb_recipe *recipe) {
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    const struct rb_extent extent = rb_dataset_extent(data, index);
    struct rb_rng rng = stream_for(slot, recipe->seed, recipe->inputs_draw);
    /* Timed calls with varying lengths stretch rows into their padding. */
    const bool may_stretch = data->c.varying_lengths && data->c.row_lengths == NULL;
    float *next = data->inputs[index];
    for (size_t outer = 0; outer < extent.outer; outer++) {
        for (size_t row = 0; row < extent.rows; row++) {
            const bool padding = !may_stretch && rb_dataset_is_padding(data, index, outer, row);
            for (size_t unit = 0; unit < extent.width; unit++) {
                double value = draw_input(&data->c, slot, outer + row, unit, &rng);
                if (recipe->sparse)
                    value *= sparse_factor(slot, outer + row, &rng);
                *next++ = (float)(padding ? PADDING_NOISE * rb_rng_signed(&rng) : value);
            }
        }
    }
}

void rb_fill_inputs(rb_dataset *data, const struct rb_recipe *recipe) {
    for (size_t i = 0; i < data->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(data->slots, i);
        if (rb_slot_is_output(slot) || slot->role == RB_LENGTHS || rb_is_quantization(slot->role) ||
            (slot->kind == RB_KIND_PARAMETER && data->parameters_borrowed))
            continue;
        data->inputs[i] = g_renew(float, data->inputs[i], rb_dataset_count(data, i));
        if (slot->kind == RB_KIND_PARAMETER)
            fill_parameter(data, i, recipe);
        else
            fill_input(data, i, recipe);
        rb_apply_data_kind(data, i, recipe);
        rb_edit_tensor(data, i, recipe->edit, recipe->seed);
    }
    if (!data->parameters_borrowed)
        rb_fit_parameters(data, recipe);
    rb_fit_inputs(data);
}
