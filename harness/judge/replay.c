/* Runs the oracle's forward pass with a slip, on a copy of a few rows. */
#include "judge/replay.h"

#include "model/layouts.h"
#include "oracle/network.h"

struct replay {
    const struct rb_wrong_outputs *outputs;
    const struct rb_replayed_rows *sample;
    const struct rb_slip *slip;
    double *at_worst;
    GPtrArray *copies; /* To be freed at the end. */
};

struct place {
    size_t outer, row;
};

static float *new_floats(const struct replay *replay, size_t count) {
    float *values = g_new0(float, count);
    g_ptr_array_add(replay->copies, values);
    return values;
}

/* What lies where a kernel that confuses the two axes looks for that step of that row. */
static struct place with_axes_confused(const struct rb_problem *p, struct place place) {
    if (rb_layout_kind(p->layout)->batch_first) {
        const size_t vector = place.outer * p->batch + place.row;
        return (struct place){vector % p->seq, vector / p->seq};
    }
    const size_t vector = place.row * p->seq + place.outer;
    return (struct place){vector / p->batch, vector % p->batch};
}

/* The sample's rows of an input that has a batch axis. */
static float *sampled_input(const struct replay *replay, size_t slot) {
    const rb_dataset *data = replay->outputs->data;
    const struct rb_replayed_rows *sample = replay->sample;
    const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    const size_t outers = tensor->axes == RB_AXES_STEPS ? sample->steps : extent.outer;
    float *values = new_floats(replay, outers * sample->count * extent.width);
    for (size_t vector = 0; vector < outers * sample->count; vector++) {
        struct place from = {vector / sample->count, sample->rows[vector % sample->count]};
        if (tensor->role == RB_X && replay->slip->x_axes)
            from = with_axes_confused(replay->outputs->problem, from);
        memcpy(values + vector * extent.width,
               data->inputs[slot] + rb_dataset_offset(data, extent, from.outer, from.row),
               extent.width * sizeof *values);
    }
    return values;
}

static void transpose(const struct replay *replay, enum rb_role role, struct rb_matrix *matrix) {
    const struct rb_slip *slip = replay->slip;
    if (!slip->transposes[role] || matrix->values == NULL)
        return;
    const size_t hidden = replay->outputs->data->c.problem.hidden, columns = matrix->columns;
    const bool has_gates = role != RB_WEIGHT_HR;
    /* For each row as the library stores it, the row as it was given. */
    g_autofree size_t *given = g_new(size_t, matrix->rows);
    for (size_t row = 0; row < matrix->rows; row++)
        given[row] = has_gates ? slip->stored[row / hidden] * hidden + row % hidden : row;

    const size_t rows =
        has_gates && slip->transposition == RB_GATES_TRANSPOSED ? hidden : matrix->rows;
    float *values = new_floats(replay, matrix->rows * columns);
    for (size_t row = 0; row < matrix->rows; row++) {
        const size_t start = row / rows * rows * columns + row % rows;
        for (size_t column = 0; column < columns; column++) {
            const size_t stored = start + column * rows, plain = given[row] * columns + column;
            const size_t turned = given[stored / columns] * columns + stored % columns;
            if (slip->transposition == RB_COPIED_TRANSPOSED)
                values[turned] = matrix->values[plain];
            else
                values[plain] = matrix->values[turned];
        }
    }
    matrix->values = values;
}

static float *mixed_bias(const struct replay *replay, const struct rb_network *net,
                         const struct rb_cell *cell, struct rb_bias_mix mix) {
    float *values = new_floats(replay, net->gate_width);
    for (size_t i = 0; cell->bias_ih != NULL && i < net->gate_width; i++)
        values[i] = mix.ih * cell->bias_ih[i] + mix.hh * cell->bias_hh[i];
    return values;
}

static void edit_cell(const struct replay *replay, const struct rb_network *net,
                      struct rb_cell *cell) {
    const struct rb_slip *slip = replay->slip;
    const size_t hidden = net->problem->hidden;
    transpose(replay, RB_WEIGHT_IH, &cell->weight_ih);
    transpose(replay, RB_WEIGHT_HH, &cell->weight_hh);
    transpose(replay, RB_WEIGHT_HR, &cell->weight_hr);
    float *bias_ih = mixed_bias(replay, net, cell, slip->bias_ih);
    for (size_t unit = 0; slip->keeping_bias != 0 && unit < hidden; unit++)
        bias_ih[net->graph.keeping_gate * hidden + unit] += slip->keeping_bias;
    cell->bias_hh = mixed_bias(replay, net, cell, slip->bias_hh);
    cell->bias_ih = bias_ih;
    cell->reversed ^= slip->turns[cell->direction];
}

static void swap_states(struct rb_network *net) {
    double *h = net->states[RB_STATE_H];
    net->states[RB_STATE_H] = net->states[RB_STATE_C];
    net->states[RB_STATE_C] = h;
}

static void run_with_slip(const struct replay *replay, struct rb_network *net) {
    const struct rb_slip *slip = replay->slip;
    net->graph = slip->graph;
    for (size_t i = 0; i < net->cell_count; i++)
        edit_cell(replay, net, &net->cells[i]);
    for (enum rb_state state = 0; state < net->graph.state_count; state++)
        if (slip->ignores[state])
            memset(net->states[state], 0,
                   net->cell_count * net->rows * rb_width_of_state(net->problem, state) *
                       sizeof(double));
    if (slip->swaps_initial_states)
        swap_states(net);
    rb_network_forward(net);
    if (slip->swaps_final_states)
        swap_states(net);
}

static void add_difference(const struct replay *replay, GArray *differences, size_t slot,
                           struct place place, size_t unit, double replayed) {
    const double rms = rb_dataset_part(replay->outputs->data, slot, place.outer)->rms;
    const double actual = rb_output_at(replay->outputs, slot, place.outer, place.row, unit);
    const double share = (actual - replayed) / fmax(rms, RB_FAINTEST);
    g_array_append_val(differences, share);
    const struct rb_extent extent = rb_dataset_extent(replay->outputs->data, slot);
    const struct rb_element *worst = &replay->outputs->worst;
    if (slot == worst->slot &&
        (place.outer * extent.batch + place.row) * extent.width + unit == worst->index)
        *replay->at_worst = actual - replayed;
}

static void compare_y(const struct replay *replay, const struct rb_network *net,
                      GArray *differences) {
    const rb_dataset *data = replay->outputs->data;
    const struct rb_slip *slip = replay->slip;
    const size_t slot = rb_slot_find(data->slots, RB_Y, 0, 0);
    const size_t width = rb_output_width(net->problem);
    for (size_t vector = 0; vector < net->steps; vector++) {
        const size_t step = vector / net->rows, row = replay->sample->rows[vector % net->rows];
        const size_t length = rb_row_length(data, row);
        for (size_t unit = 0; step < length && unit < width; unit++) {
            struct place place = {step, row};
            /* The reverse direction has the last units. */
            if (slip->keeps_walked_order && unit >= width - net->state_width)
                place.outer = length - 1 - step;
            if (slip->y_axes)
                place = with_axes_confused(replay->outputs->problem, place);
            add_difference(replay, differences, slot, place,
                           slip->swaps_halves ? (unit + net->state_width) % width : unit,
                           net->sequences[net->problem->layers][vector * width + unit]);
        }
    }
}

static void compare_state(const struct replay *replay, const struct rb_network *net,
                          enum rb_state state, GArray *differences) {
    const size_t slot = rb_slot_find(replay->outputs->data->slots, rb_final_role(state), 0, 0);
    const size_t width = rb_width_of_state(net->problem, state);
    for (size_t vector = 0; vector < net->cell_count * net->rows; vector++) {
        const struct place place = {vector / net->rows, replay->sample->rows[vector % net->rows]};
        for (size_t unit = 0; unit < width; unit++)
            add_difference(replay, differences, slot, place, unit,
                           net->states[state][vector * width + unit]);
    }
}

GArray *rb_replay(const struct rb_wrong_outputs *outputs, const struct rb_replayed_rows *sample,
                  const struct rb_slip *slip, double *at_worst) {
    *at_worst = 0;
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    const struct replay replay = {outputs, sample, slip, at_worst, copies};
    const rb_dataset *data = outputs->data;
    g_autofree float **inputs = g_memdup2(data->inputs, data->slots->len * sizeof *inputs);
    for (size_t slot = 0; slot < data->slots->len; slot++)
        if (rb_slot_at(data->slots, slot)->kind == RB_KIND_INPUT && inputs[slot] != NULL)
            inputs[slot] = sampled_input(&replay, slot);
    int32_t lengths[RB_MOST_REPLAYED_ROWS];
    for (size_t i = 0; i < sample->count; i++)
        lengths[i] = (int32_t)MIN(rb_row_length(data, sample->rows[i]), sample->steps);

    /* As much of a data set as the oracle's forward pass reads. */
    rb_dataset part = *data;
    part.c.problem.pass = RB_INFER;
    part.c.problem.seq = sample->steps;
    part.rows = sample->count;
    part.inputs = inputs;
    part.lengths = lengths;
    struct rb_network net = rb_network_new(&part, NULL);
    run_with_slip(&replay, &net);

    GArray *differences = g_array_new(FALSE, FALSE, sizeof(double));
    compare_y(&replay, &net, differences);
    const bool has_final = data->c.problem.final && sample->steps == data->c.problem.seq;
    for (enum rb_state state = 0; has_final && state < net.graph.state_count; state++)
        compare_state(&replay, &net, state, differences);
    rb_network_free(&net);
    return differences;
}
