/* The distributions of inputs and parameters, for each value of the `data` key. */
#include "data/draw.h"

#include <math.h>

#include "base/clones.h"
#include "base/rng.h"
#include "data/edits.h"
#include "data/precision.h"
#include "data/quantize.h"
#include "model/cells.h"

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

/* Draws an attention from 0 to 1, which is now and then exactly 0 or 1. */
static double draw_attention(struct rb_rng *rng) {
    const double value = 1.2 * rb_rng_unit(rng) - 0.1;
    return CLAMP(value, 0, 1);
}

static double draw_input(const struct rb_case *c, const struct rb_slot *slot, size_t vector,
                         size_t unit, struct rb_rng *rng) {
    if (slot->role == RB_ATTENTION)
        return draw_attention(rng);
    /* Balanced data is for very wide inputs, and this is several times faster than a normal
     * draw. */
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

static void clamp_all(float *values, size_t count, float bound) {
    for (size_t at = 0; at < count; at++)
        values[at] = CLAMP(values[at], -bound, bound);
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
        if (slot->role == RB_C0 && recipe->most_c0 > 0)
            clamp_all(data->inputs[i], rb_dataset_count(data, i), recipe->most_c0);
    }
    if (!data->parameters_borrowed)
        rb_fit_parameters(data, recipe);
    rb_fit_inputs(data);
}

/* Past the range of fp16, at both ends. */
enum { FAR_EXPONENT = 20, FAINT_GRADIENT_EXPONENT = -30 };

#define SWEPT_RANGE 32
/* One unit in this many has its cell state swept. */
enum { SWEPT_CELL_PERIOD = 5 };

/* An RNN's holding unit loses this share of its state in a step. */
#define LEAK (1.0F / 64)

/* One row of a parameter that has a row for each gate and unit. */
struct gate_row {
    float *values;
    size_t width, gate, unit;
    const rb_graph *graph; /* Of the cell. */
};

typedef void row_change(const struct rb_slot *slot, struct gate_row row);

static bool is_bias(const struct rb_slot *slot) {
    return slot->role == RB_BIAS_IH || slot->role == RB_BIAS_HH;
}

static void change_gate_rows(const rb_dataset *data, size_t index, row_change *change) {
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    const size_t hidden = data->c.problem.hidden, width = slot->dims[1];
    if (slot->role != RB_WEIGHT_IH && slot->role != RB_WEIGHT_HH && !is_bias(slot))
        return;
    const rb_graph graph = rb_cell_graph(&data->c.problem);
    for (size_t row = 0; row < slot->dims[0]; row++)
        change(slot, (struct gate_row){data->inputs[index] + row * width, width, row / hidden,
                                       row % hidden, &graph});
}

static void scale_all(float *values, size_t count, float factor) {
    for (size_t at = 0; at < count; at++)
        values[at] *= factor;
}

/* Each unit has one gate that follows the first channel of x, while its other gates stay open. With
 * a slope that is a power of two, the gate sees nothing else, and so meets the knots of tables. */
static void sweep_row(const struct rb_slot *slot, struct gate_row row) {
    static const struct {
        float slope;
        bool alone;
    } sweeps[] = {{1, true}, {0.29F, false}, {4, true}, {1.0F / SWEPT_RANGE, true}};
    const size_t gates = rb_graph_count(row.graph, RB_NODE_INPUT);
    const size_t which = row.unit / gates % G_N_ELEMENTS(sweeps);
    const bool swept = row.unit % gates == row.gate;
    if (slot->layer > 0)
        return;
    if (swept && sweeps[which].alone)
        scale_all(row.values, row.width, 0);
    if (slot->role == RB_WEIGHT_IH)
        row.values[0] = swept ? sweeps[which].slope : 0;
}

/* A van der Corput sequence: however many values are taken, they lie evenly over the range. */
static float swept_value(size_t index) {
    double fraction = 0;
    for (int bit = 1; index > 0; index /= 2, bit++)
        fraction += ldexp((double)(index % 2), -bit);
    return (float)(SWEPT_RANGE * (2 * fraction - 1));
}

static void sweep_inputs(const rb_dataset *data, size_t index, uint32_t draw) {
    const enum rb_role role = rb_slot_at(data->slots, index)->role;
    const struct rb_extent extent = rb_dataset_extent(data, index);
    const size_t vectors = extent.outer * extent.rows;
    for (size_t vector = 0; vector < vectors; vector++) {
        float *values = data->inputs[index] + vector * extent.width;
        if (role == RB_X)
            values[0] = swept_value(draw * vectors + vector + 1);
        for (size_t unit = SWEPT_CELL_PERIOD - 1; role == RB_C0 && unit < extent.width;
             unit += SWEPT_CELL_PERIOD)
            values[unit] = swept_value(vector + unit * vectors) / 2;
    }
}

/* Every other unit keeps its state for good, and half of the rest for about a hundred steps. A gate
 * that is just short of 1 for thousands of steps would be too ill-conditioned to judge. */
static void hold_gated_row(const struct rb_slot *slot, struct gate_row row) {
    static const float keeping[] = {50, 4.5F, 50, 0}, admitting[] = {-7, -2, -7, 0};
    const size_t which = row.unit % G_N_ELEMENTS(keeping);
    if (slot->role == RB_BIAS_IH && row.gate == row.graph->keeping_gate)
        row.values[0] += keeping[which];
    if (slot->role == RB_BIAS_IH && row.gate == row.graph->admitting_gate)
        row.values[0] += admitting[which];
}

static void hold_plain_row(const struct rb_slot *slot, struct gate_row row) {
    if (row.unit % 2 == 1)
        return;
    scale_all(row.values, row.width, slot->role == RB_WEIGHT_IH ? LEAK : 0);
    if (slot->role == RB_WEIGHT_HH)
        row.values[row.unit] = 1 - LEAK;
    if (slot->role == RB_BIAS_IH && rb_has_relu(row.graph))
        row.values[0] = LEAK;
}

static void hold_row(const struct rb_slot *slot, struct gate_row row) {
    if (row.graph->keeping_gate != RB_NO_GATE || row.graph->admitting_gate != RB_NO_GATE)
        hold_gated_row(slot, row);
    else
        hold_plain_row(slot, row);
}

/* Normal data scales every matrix by `hidden`, so that a much wider input saturates the gates. */
static void balance(const rb_dataset *data, size_t index) {
    const struct rb_problem *p = &data->c.problem;
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    float *values = data->inputs[index];
    const size_t count = rb_slot_elements(slot);
    if (slot->role == RB_WEIGHT_IH || slot->role == RB_WEIGHT_HH) {
        const float factor = sqrtf((float)p->hidden / (float)slot->dims[1]);
        scale_all(values, count, slot->role == RB_WEIGHT_HH ? factor / 2 : factor);
    }
    /* No ReLU is dead, unless it was meant to be by a saturating offset. */
    const rb_graph graph = rb_cell_graph(p);
    const bool feeds_relu = is_bias(slot) && rb_has_relu(&graph);
    for (size_t at = 0; feeds_relu && at < count; at++)
        values[at] = values[at] < -1 ? values[at] : fabsf(values[at]);
}

static void scale_far(const rb_dataset *data, size_t slot, int inputs, int gradients) {
    const rb_role_set incoming = rb_roles_of_kind(RB_KIND_BACKWARD_INPUT);
    const struct rb_precision *precision = rb_precision_of(data->c.problem.dtype, 0);
    inputs = rb_fitting_exponent(precision, inputs);
    gradients = rb_fitting_exponent(precision, gradients);
    rb_edit_tensor(data, slot, (struct rb_edit){RB_SCALE_INPUT, inputs}, 0);
    rb_edit_tensor(data, slot, (struct rb_edit){RB_SCALE_ROLES, gradients, incoming}, 0);
}

void rb_apply_data_kind(const rb_dataset *data, size_t slot, const struct rb_recipe *recipe) {
    if (data->c.data == RB_DATA_BALANCED || recipe->balanced)
        balance(data, slot);
    switch (data->c.data) {
    case RB_DATA_LARGE:
        scale_far(data, slot, FAR_EXPONENT, FAR_EXPONENT);
        break;
    case RB_DATA_SMALL:
        scale_far(data, slot, -FAR_EXPONENT, FAINT_GRADIENT_EXPONENT);
        break;
    case RB_DATA_PRUNED:
        for (enum rb_edit_kind kind = RB_ZERO_ROWS; kind <= RB_ZERO_BLOCKS; kind++)
            rb_edit_tensor(data, slot, (struct rb_edit){kind, .roles = rb_weight_roles()},
                           recipe->seed + recipe->weights_draw);
        break;
    case RB_DATA_SWEPT:
        change_gate_rows(data, slot, sweep_row);
        sweep_inputs(data, slot, recipe->inputs_draw);
        break;
    case RB_DATA_LASTING:
        change_gate_rows(data, slot, hold_row);
        rb_edit_tensor(data, slot,
                       (struct rb_edit){RB_ZERO_EARLY, .roles = RB_ROLE_BIT(RB_ATTENTION)}, 0);
        break;
    default:
        break;
    }
}
