#include "oracle/data_kinds.h"

#include <math.h>

#include "model/cells.h"
#include "oracle/edits.h"
#include "oracle/precision.h"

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

/* However many are taken, they lie evenly over the range: the index's bits in reverse. */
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
