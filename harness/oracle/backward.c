/* The backward pass: each cell back through time, and each step back through the nodes of the
 * cell's graph. The parameters' gradients follow from what the steps leave, in a few products. */
#include <string.h>

#include "oracle/network.h"
#include "oracle/operations.h"

struct walk {
    const struct rb_network *net;
    const struct rb_cell *cell;
    size_t product_gates[RB_MOST_NODES];
    double *d_states[RB_MOST_STATES]; /* [cells][rows][...] */

    /* [rows][...]: this step's gradients, by node. All but the states' lie in `block`. */
    double *gradients[RB_MOST_NODES];
    double *block, *spare;
    size_t block_size;

    /* [seq][rows][...] */
    double *da, *du; /* The gradients of all gates' input products, and of their recurrent ones. */
    double *trails[RB_MOST_NODES]; /* Of a projection or a peephole; else NULL. */
    double *dattention;            /* Summed over all cells. */
    double *repeats;               /* How much each step counts in the batch; 0 for padding. */
};

static size_t width_of(const struct rb_network *net, rb_term term) {
    return rb_width_of_node(net->problem, &net->graph.nodes[term]);
}

static struct rb_vectors gradient_of(const struct walk *walk, rb_term term) {
    return rb_step_of(walk->net, walk->gradients[term], 0, width_of(walk->net, term));
}

/* That gate's units of a step of da or du. */
static struct rb_vectors gate_of(const struct rb_network *net, double *all, size_t time,
                                 size_t gate) {
    return rb_from_unit(rb_step_of(net, all, time, net->gate_width), gate * net->problem->hidden);
}

static void back_through_recurrent(const struct walk *walk, rb_term term, size_t time) {
    const struct rb_network *net = walk->net;
    const struct rb_node *node = &net->graph.nodes[term];
    const size_t hidden = net->problem->hidden;
    const struct rb_vectors du = gate_of(net, walk->du, time, node->index);
    rb_copy_vectors(du, gradient_of(walk, term), hidden);
    if (walk->product_gates[term] == 0)
        return;
    const struct rb_matrix weights =
        rb_rows_of(walk->cell->weight_hh, node->index * hidden, walk->product_gates[term] * hidden);
    const struct rb_vectors d_in = gradient_of(walk, node->operands[0]);
    if (!node->apart) {
        rb_add_transposed_product(net->noise, d_in, weights, du);
        return;
    }
    /* The product's terms are summed apart, which rounds less than adding each onto a gradient. */
    memset(walk->spare, 0, d_in.count * d_in.stride * sizeof(double));
    rb_add_transposed_product(net->noise, rb_step_of(net, walk->spare, 0, d_in.stride), weights,
                              du);
    for (size_t at = 0; at < d_in.count * d_in.stride; at++)
        d_in.values[at] += walk->spare[at];
}

static void back_through_node(const struct walk *walk, rb_term term, size_t time) {
    const struct rb_network *net = walk->net;
    const struct rb_node *node = &net->graph.nodes[term];
    const struct rb_vectors d = gradient_of(walk, term);
    if (walk->trails[term] != NULL)
        rb_copy_vectors(rb_step_of(net, walk->trails[term], time, d.stride), d, d.stride);
    switch (node->operation) {
    case RB_NODE_STATE:
        break;
    case RB_NODE_ATTENTION:
        for (size_t row = 0; row < net->rows; row++)
            for (size_t unit = 0; unit < d.stride; unit++)
                walk->dattention[time * net->rows + row] += d.values[row * d.stride + unit];
        break;
    case RB_NODE_INPUT:
        rb_copy_vectors(gate_of(net, walk->da, time, node->index), d, d.stride);
        break;
    case RB_NODE_RECURRENT:
        back_through_recurrent(walk, term, time);
        break;
    case RB_NODE_PROJECTION:
        rb_add_transposed_product(net->noise, gradient_of(walk, node->operands[0]),
                                  walk->cell->weight_hr, d);
        break;
    default: {
        const struct rb_elements elements = rb_all_elements(net, walk->cell, term, time);
        rb_add_gradients(&elements, walk->gradients);
    }
    }
}

static struct rb_vectors d_state_of(const struct walk *walk, enum rb_state state) {
    const struct rb_network *net = walk->net;
    return rb_step_of(net, walk->d_states[state], (size_t)(walk->cell - net->cells),
                      rb_width_of_state(net->problem, state));
}

/* Live rows hand a state's gradient to the node of its next value, and h takes in that of y. The
 * other rows keep theirs as it is. */
static void begin_step(const struct walk *walk, enum rb_state state, size_t time,
                       const double *dy) {
    const struct rb_network *net = walk->net;
    const struct rb_vectors d_state = d_state_of(walk, state);
    double *d_next = walk->gradients[net->graph.next[state]];
    for (size_t row = 0; row < net->rows; row++) {
        if (!rb_row_is_live(net, time, row))
            continue;
        const double *d_output = dy + (time * net->rows + row) * rb_output_width(net->problem) +
                                 rb_cell_output_offset(net, walk->cell);
        for (size_t unit = 0, at = row * d_state.stride; unit < d_state.stride; unit++, at++) {
            d_next[at] += rb_rounded(net->noise, d_state.values[at]);
            d_next[at] += state == RB_STATE_H ? rb_rounded(net->noise, d_output[unit]) : 0;
            d_state.values[at] = 0;
        }
    }
}

static void walk_back(struct walk *walk, const double *dy) {
    const struct rb_network *net = walk->net;
    const rb_graph *graph = &net->graph;
    for (rb_term term = 0; term < graph->count; term++)
        if (graph->nodes[term].operation == RB_NODE_STATE)
            walk->gradients[term] =
                d_state_of(walk, (enum rb_state)graph->nodes[term].index).values;
    for (size_t nth = net->problem->seq; nth-- > 0;) {
        const size_t time = rb_cell_time(net, walk->cell, nth);
        memset(walk->block, 0, walk->block_size * sizeof(double));
        for (enum rb_state state = 0; state < graph->state_count; state++)
            begin_step(walk, state, time, dy);
        for (rb_term term = graph->count; term-- > 0;)
            back_through_node(walk, term, time);
    }
    rb_all_narrowly(net->noise, walk->da, net->steps * net->gate_width);
    rb_all_narrowly(net->noise, walk->du, net->steps * net->gate_width);
}

static struct rb_vectors all_steps(const struct rb_network *net, double *values, size_t width) {
    return (struct rb_vectors){values, net->steps, width};
}

static struct rb_vectors tape_of(const struct walk *walk, rb_term term) {
    return all_steps(walk->net, walk->cell->tape[term], width_of(walk->net, term));
}

static double *outer_sum(const struct walk *walk, struct rb_vectors left, struct rb_vectors right) {
    const size_t columns = MAX(right.stride, 1);
    double *sum = g_new0(double, (left.stride * columns));
    rb_add_outer_products(walk->net->noise, sum, left.stride, columns, left, right, walk->repeats);
    return sum;
}

static double *recurrent_gradient(const struct walk *walk) {
    const struct rb_network *net = walk->net;
    const size_t hidden = net->problem->hidden, columns = net->state_width;
    double *sum = g_new0(double, (net->gate_width * columns));
    for (rb_term term = 0; term < net->graph.count; term++) {
        if (walk->product_gates[term] == 0)
            continue;
        const struct rb_node *node = &net->graph.nodes[term];
        const size_t first = node->index * hidden;
        rb_add_outer_products(net->noise, sum + first * columns, walk->product_gates[term] * hidden,
                              columns,
                              rb_from_unit(all_steps(net, walk->du, net->gate_width), first),
                              tape_of(walk, node->operands[0]), walk->repeats);
    }
    return sum;
}

static double *peephole_gradient(const struct walk *walk) {
    const struct rb_network *net = walk->net;
    const size_t hidden = net->problem->hidden;
    double *sum =
        g_new0(double, (rb_role_shape(net->problem, RB_WEIGHT_PEEPHOLE, 0).dims[0] * hidden));
    for (rb_term term = 0; term < net->graph.count; term++) {
        const struct rb_node *node = &net->graph.nodes[term];
        if (node->operation != RB_NODE_PEEPHOLE)
            continue;
        rb_all_narrowly(net->noise, walk->trails[term], net->steps * hidden);
        for (size_t unit = 0; unit < hidden; unit++)
            rb_add_outer_products(net->noise, sum + node->index * hidden + unit, 1, 1,
                                  rb_from_unit(all_steps(net, walk->trails[term], hidden), unit),
                                  rb_from_unit(tape_of(walk, node->operands[1]), unit),
                                  walk->repeats);
    }
    return sum;
}

static void output_gradients(const struct walk *walk, double **outputs) {
    const struct rb_network *net = walk->net;
    const struct rb_cell *cell = walk->cell;
    double one = 1;
    const struct rb_vectors ones = all_steps(net, &one, 0);
    const struct rb_vectors da = all_steps(net, walk->da, net->gate_width);
    const struct rb_vectors du = all_steps(net, walk->du, net->gate_width);
    const struct rb_vectors x =
        all_steps(net, net->sequences[cell->layer], cell->weight_ih.columns);
    rb_network_output(net, outputs, RB_GRAD_WEIGHT_IH, cell, outer_sum(walk, da, x));
    rb_network_output(net, outputs, RB_GRAD_WEIGHT_HH, cell, recurrent_gradient(walk));
    rb_network_output(net, outputs, RB_GRAD_BIAS_IH, cell, outer_sum(walk, da, ones));
    rb_network_output(net, outputs, RB_GRAD_BIAS_HH, cell, outer_sum(walk, du, ones));
    for (rb_term term = 0; term < net->graph.count; term++)
        if (net->graph.nodes[term].operation == RB_NODE_PROJECTION)
            rb_network_output(net, outputs, RB_GRAD_WEIGHT_HR, cell,
                              outer_sum(walk, all_steps(net, walk->trails[term], net->state_width),
                                        tape_of(walk, net->graph.nodes[term].operands[0])));
    if (net->problem->peephole)
        rb_network_output(net, outputs, RB_GRAD_WEIGHT_PEEPHOLE, cell, peephole_gradient(walk));
}

static size_t state_elements(const struct rb_network *net, enum rb_state state) {
    return net->cell_count * net->rows * rb_width_of_state(net->problem, state);
}

static struct walk walk_new(const struct rb_network *net) {
    const rb_graph *graph = &net->graph;
    struct walk walk = {
        .net = net,
        .spare = g_new(double, net->rows * net->state_width),
        .da = g_new0(double, net->steps * net->gate_width),
        .du = g_new0(double, net->steps * net->gate_width),
        .dattention = g_new0(double, net->steps),
        .repeats = g_new0(double, net->steps),
    };
    rb_graph_find_products(graph, walk.product_gates);
    for (enum rb_state state = 0; state < graph->state_count; state++)
        walk.d_states[state] = rb_network_input(net, rb_gradient_role(rb_final_role(state)),
                                                state_elements(net, state));
    for (size_t step = 0; step < net->steps; step++)
        if (rb_row_is_live(net, step / net->rows, step % net->rows))
            walk.repeats[step] = net->data->copies[step % net->rows];

    size_t starts[RB_MOST_NODES];
    for (rb_term term = 0; term < graph->count; term++) {
        const enum rb_operation operation = graph->nodes[term].operation;
        starts[term] = walk.block_size;
        walk.block_size += operation != RB_NODE_STATE ? net->rows * width_of(net, term) : 0;
        if (operation == RB_NODE_PROJECTION || operation == RB_NODE_PEEPHOLE)
            walk.trails[term] = g_new(double, (net->steps * width_of(net, term)));
    }
    walk.block = g_new(double, walk.block_size);
    for (rb_term term = 0; term < graph->count; term++)
        walk.gradients[term] = walk.block + starts[term];
    return walk;
}

/* Hands over the gradients that all cells have added to, and frees the rest. */
static void finish(const struct walk *walk, double **outputs) {
    const struct rb_network *net = walk->net;
    for (enum rb_state state = 0; state < net->graph.state_count; state++) {
        const enum rb_role role = rb_gradient_role(rb_initial_role(rb_final_role(state)));
        rb_all_narrowly(net->noise, walk->d_states[state], state_elements(net, state));
        rb_network_output(net, outputs, role, NULL, walk->d_states[state]);
    }
    rb_all_narrowly(net->noise, walk->dattention, net->steps);
    rb_network_output(net, outputs, RB_DATTENTION, NULL, walk->dattention);
    for (rb_term term = 0; term < net->graph.count; term++)
        g_free(walk->trails[term]);
    g_free(walk->block);
    g_free(walk->spare);
    g_free(walk->da);
    g_free(walk->du);
    g_free(walk->repeats);
}

void rb_network_backward(const struct rb_network *net, double **outputs) {
    const struct rb_problem *p = net->problem;
    struct walk walk = walk_new(net);
    double *dy = rb_network_input(net, RB_DY, net->steps * rb_output_width(p));
    for (size_t layer = p->layers; layer-- > 0;) {
        const size_t width = rb_input_width(p, layer);
        double *dx = g_new0(double, (net->steps * width));
        for (size_t direction = 0; direction < rb_directions(p); direction++) {
            walk.cell = &net->cells[layer * rb_directions(p) + direction];
            walk_back(&walk, dy);
            rb_add_transposed_product(net->noise, all_steps(net, dx, width), walk.cell->weight_ih,
                                      all_steps(net, walk.da, net->gate_width));
            output_gradients(&walk, outputs);
        }
        rb_all_narrowly(net->noise, dx, net->steps * width);
        g_free(dy);
        dy = dx;
    }
    rb_network_output(net, outputs, RB_DX, NULL, dy);
    finish(&walk, outputs);
}
