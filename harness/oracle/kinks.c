/* Moves training data away from the places where a gradient jumps. */
#include "data/quantize.h"
#include "oracle/network.h"
#include "oracle/operations.h"
#include "oracle/oracle.h"

/* A nudge stirs the other pre-activations far less than its own, so a few passes settle it. */
#define MOST_PASSES 32
/* A narrow type's kink is so wide that a unit with more steps than this is always on it somewhere.
 */
#define MOST_ROUNDED_STEPS 48
/* A product that moves the value by less than this share would have to change too much. */
#define LEAST_SLOPE 0.05

bool rb_has_kinks(const struct rb_problem *problem) {
    const rb_graph graph = rb_cell_graph(problem);
    return problem->pass == RB_TRAIN && rb_graph_count(&graph, RB_NODE_CLAMP) > 0;
}

/* The smallest change to that row of weights that moves their product with `input` by `shift`.
 * Fails if the input is too faint for a small change to do so. */
static bool shift_product(const rb_dataset *data, const struct rb_cell *cell, enum rb_role role,
                          size_t row, const double *input, double shift) {
    const size_t slot = rb_slot_find(data->slots, role, cell->layer, cell->direction);
    const size_t width = rb_slot_at(data->slots, slot)->dims[1];
    double squares = 0;
    for (size_t k = 0; k < width; k++)
        squares += input[k] * input[k];
    if (squares < 100 * shift * shift)
        return false;
    for (size_t k = 0; k < width; k++)
        data->inputs[slot][row * width + k] += (float)(shift * input[k] / squares);
    rb_round_values(rb_dataset_type(data), data->inputs[slot] + row * width, width);
    return true;
}

/* How one element of a node moves with the same element of each node before it, through
 * element-wise operations alone. */
static void find_slopes(struct rb_elements element, double slopes[RB_MOST_NODES]) {
    double *gradients[RB_MOST_NODES];
    for (rb_term term = 0; term < RB_MOST_NODES; term++) {
        slopes[term] = term == element.term;
        gradients[term] = &slopes[term];
    }
    for (; element.term > 0; element.term--)
        if (slopes[element.term] != 0 && rb_is_elementwise(&element.net->graph.nodes[element.term]))
            rb_add_gradients(&element, gradients);
}

/* Moves the element by `shift`, through the steepest of the input products or the recurrent ones.
 */
static bool shift_through(const struct rb_elements *element, enum rb_operation products,
                          double shift) {
    const struct rb_network *net = element->net;
    const struct rb_cell *cell = element->cell;
    double slopes[RB_MOST_NODES], slope = 0;
    find_slopes(*element, slopes);
    const struct rb_node *steepest = NULL;
    for (rb_term term = 0; term < net->graph.count; term++) {
        if (net->graph.nodes[term].operation == products && fabs(slopes[term]) > fabs(slope)) {
            steepest = &net->graph.nodes[term];
            slope = slopes[term];
        }
    }
    if (steepest == NULL || fabs(slope) < LEAST_SLOPE)
        return false;
    const size_t hidden = net->problem->hidden;
    const bool of_input = products == RB_NODE_INPUT;
    const struct rb_vectors in =
        of_input
            ? rb_step_of(net, net->sequences[cell->layer], element->time, cell->weight_ih.columns)
            : rb_node_values(net, cell, steepest->operands[0], element->time);
    return shift_product(net->data, cell, of_input ? RB_WEIGHT_IH : RB_WEIGHT_HH,
                         steepest->index * hidden + element->first % hidden,
                         in.values + element->first / hidden * in.stride, shift / slope);
}

static size_t nudge_clamp(const struct rb_network *net, const struct rb_cell *cell, rb_term term) {
    const struct rb_node *clamp = &net->graph.nodes[term];
    const size_t hidden = net->problem->hidden, units = net->rows * hidden;
    const double margin = cell->kink_margins[term];
    size_t nudges = 0;
    for (size_t at = 0; at < net->steps * hidden; at++) {
        const double value = cell->tape[clamp->operands[0]][at];
        if (!rb_is_on_kink(clamp, margin, value) ||
            !rb_row_is_live(net, at / units, at % units / hidden))
            continue;
        const struct rb_elements element = {net,        cell,       clamp->operands[0],
                                            at / units, at % units, 1};
        const double past = rb_past_kink(clamp, value), shift = copysign(2 * margin, past) - past;
        nudges += shift_through(&element, RB_NODE_INPUT, shift) ||
                  shift_through(&element, RB_NODE_RECURRENT, shift);
    }
    return nudges;
}

void rb_avoid_kinks(rb_dataset *data) {
    const bool hopeless =
        rb_dataset_type(data) != RB_F32 && data->c.problem.seq * data->rows > MOST_ROUNDED_STEPS;
    if (!rb_has_kinks(&data->c.problem) || hopeless)
        return;
    size_t nudges = 1;
    for (int pass = 0; pass < MOST_PASSES && nudges > 0; pass++) {
        struct rb_network net = rb_network_new(data, NULL);
        rb_network_forward(&net);
        nudges = 0;
        for (size_t i = 0; i < net.cell_count; i++)
            for (rb_term term = 0; term < net.graph.count; term++)
                if (net.graph.nodes[term].operation == RB_NODE_CLAMP)
                    nudges += nudge_clamp(&net, &net.cells[i], term);
        rb_network_free(&net);
    }
}
