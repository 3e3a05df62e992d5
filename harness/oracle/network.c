/* Allocates the oracle's network, and moves inputs and outputs between it and a data set. */
#include "oracle/network.h"

static struct rb_matrix parameter(const rb_dataset *data, enum rb_role role,
                                  const struct rb_cell *cell) {
    const size_t index = rb_slot_find(data->slots, role, cell->layer, cell->direction);
    if (index == data->slots->len)
        return (struct rb_matrix){0};
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    return (struct rb_matrix){data->inputs[index], slot->dims[0], slot->dims[1],
                              data->recipe.threads};
}

double *rb_network_input(const struct rb_network *net, enum rb_role role, size_t count) {
    const rb_dataset *data = net->data;
    double *values = g_new0(double, count);
    const size_t index = rb_slot_find(data->slots, role, 0, 0);
    if (index == data->slots->len)
        return values;
    const size_t width = rb_dataset_extent(data, index).width;
    for (size_t vector = 0; vector < count / width; vector++)
        if (!rb_dataset_is_padding(data, index, vector / net->rows, vector % net->rows))
            for (size_t k = vector * width; k < (vector + 1) * width; k++)
                values[k] = data->inputs[index][k];
    return values;
}

void rb_network_output(const struct rb_network *net, double **outputs, enum rb_role role,
                       const struct rb_cell *cell, double *values) {
    const size_t index = rb_slot_find(net->data->slots, role, cell != NULL ? cell->layer : 0,
                                      cell != NULL ? cell->direction : 0);
    if (index == net->data->slots->len) {
        g_free(values);
        return;
    }
    g_free(outputs[index]);
    outputs[index] = values;
}

struct rb_network rb_network_new(const rb_dataset *data, struct rb_noise *noise) {
    const struct rb_problem *p = &data->c.problem;
    struct rb_network net = {
        .data = data,
        .problem = p,
        .graph = rb_cell_graph(p),
        .noise = noise,
        .range = rb_range_of(rb_state_levels(data)),
        .rows = data->rows,
        .steps = p->seq * data->rows,
        .gate_width = rb_gates(p) * p->hidden,
        .state_width = rb_state_width(p),
        .cell_count = p->layers * rb_directions(p),
    };
    net.cells = g_new0(struct rb_cell, net.cell_count);
    for (size_t i = 0; i < net.cell_count; i++) {
        struct rb_cell *cell = &net.cells[i];
        cell->layer = i / rb_directions(p);
        cell->direction = i % rb_directions(p);
        cell->reversed = p->direction == RB_REV || cell->direction == 1;
        cell->weight_ih = parameter(data, RB_WEIGHT_IH, cell);
        cell->weight_hh = parameter(data, RB_WEIGHT_HH, cell);
        cell->weight_hr = parameter(data, RB_WEIGHT_HR, cell);
        cell->bias_ih = parameter(data, RB_BIAS_IH, cell).values;
        cell->bias_hh = parameter(data, RB_BIAS_HH, cell).values;
        cell->peephole = parameter(data, RB_WEIGHT_PEEPHOLE, cell).values;
    }
    net.sequences = g_new0(double *, p->layers + 1);
    net.sequences[0] = rb_network_input(&net, RB_X, net.steps * p->input);
    for (enum rb_state state = 0; state < net.graph.state_count; state++)
        net.states[state] =
            rb_network_input(&net, rb_initial_role(rb_final_role(state)),
                             net.cell_count * net.rows * rb_width_of_state(p, state));
    net.attention = rb_network_input(&net, RB_ATTENTION, net.steps);
    return net;
}

void rb_network_limit_cells(struct rb_network *net, float bound) {
    struct rb_problem limited = *net->problem;
    if (bound == 0 || (limited.cell_clip != 0 && limited.cell_clip <= bound))
        return;
    limited.cell_clip = bound;
    net->graph = rb_cell_graph(&limited);
}

void rb_network_free(struct rb_network *net) {
    for (rb_term term = 0; term < net->graph.count; term++) {
        for (size_t i = 0; i < net->cell_count; i++)
            g_free(net->cells[i].tape[term]);
        g_free(net->scratch[term]);
    }
    for (size_t layer = 0; layer <= net->problem->layers; layer++)
        g_free(net->sequences[layer]);
    for (enum rb_state state = 0; state < net->graph.state_count; state++)
        g_free(net->states[state]);
    g_free(net->cells);
    g_free(net->sequences);
    g_free(net->attention);
}
