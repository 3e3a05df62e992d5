/* The forward pass: each cell through time, and each step through the nodes of the cell's graph. */
#include <string.h>

#include "oracle/network.h"
#include "oracle/operations.h"

enum { FEW_UNITS = 4096, KINK_UNITS = 8 };

struct walk {
    const struct rb_network *net;
    const struct rb_cell *cell;
    size_t product_gates[RB_MOST_NODES];
    double *from_input; /* [seq][rows][G*H]: W_ih x + b_ih */
    double *recurrent;  /* [rows][G*H]: this step's products with W_hh, + b_hh. */
};

static void set_to_bias(struct rb_vectors vectors, const float *bias, size_t first, size_t count) {
    for (size_t i = 0; i < vectors.count; i++)
        for (size_t k = first; k < first + count; k++)
            vectors.values[i * vectors.stride + k] = bias != NULL ? bias[k] : 0;
}

static void clamp_to_levels(const struct rb_network *net, double *values, size_t count) {
    for (size_t at = 0; isfinite(net->range.most) && at < count; at++)
        values[at] = rb_clamped(net->range, values[at]);
}

/* Rounds and clamps values in the way that h is stored. */
static void store(const struct rb_network *net, double *values, size_t count) {
    clamp_to_levels(net, values, count);
    if (net->noise == NULL)
        return;
    rb_all_narrowly(net->noise, values, count);
    for (size_t at = 0; net->noise->of_states != NULL && at < count; at++)
        values[at] = rb_round_to(net->noise->of_states, values[at]);
}

static struct rb_vectors state_of(const struct walk *walk, enum rb_state state) {
    const struct rb_network *net = walk->net;
    return rb_step_of(net, net->states[state], (size_t)(walk->cell - net->cells),
                      rb_width_of_state(net->problem, state));
}

static void compute_recurrent(const struct walk *walk, rb_term term, size_t time) {
    const struct rb_network *net = walk->net;
    const struct rb_cell *cell = walk->cell;
    const struct rb_node *node = &net->graph.nodes[term];
    const size_t hidden = net->problem->hidden;
    const size_t first = node->index * hidden, count = walk->product_gates[term] * hidden;
    const struct rb_vectors all = rb_step_of(net, walk->recurrent, 0, net->gate_width);
    if (count > 0) {
        set_to_bias(all, cell->bias_hh, first, count);
        rb_add_product(net->noise, rb_from_unit(all, first),
                       rb_rows_of(cell->weight_hh, first, count),
                       rb_node_values(net, cell, node->operands[0], time));
    }
    rb_copy_vectors(rb_node_values(net, cell, term, time), rb_from_unit(all, first), hidden);
}

static void compute_projection(const struct walk *walk, rb_term term, size_t time) {
    const struct rb_network *net = walk->net;
    const struct rb_vectors out = rb_node_values(net, walk->cell, term, time);
    const struct rb_vectors in =
        rb_node_values(net, walk->cell, net->graph.nodes[term].operands[0], time);
    store(net, in.values, in.count * in.stride);
    set_to_bias(out, NULL, 0, out.stride);
    rb_add_product(net->noise, out, walk->cell->weight_hr, in);
}

static void compute_node(const struct walk *walk, rb_term term, size_t time) {
    const struct rb_network *net = walk->net;
    const struct rb_node *node = &net->graph.nodes[term];
    const struct rb_vectors out = rb_node_values(net, walk->cell, term, time);
    switch (node->operation) {
    case RB_NODE_STATE:
        rb_copy_vectors(out, state_of(walk, (enum rb_state)node->index), out.stride);
        break;
    case RB_NODE_ATTENTION:
        for (size_t row = 0; row < net->rows; row++)
            for (size_t unit = 0; unit < out.stride; unit++)
                out.values[row * out.stride + unit] = net->attention[time * net->rows + row];
        break;
    case RB_NODE_INPUT:
        rb_copy_vectors(out,
                        rb_from_unit(rb_step_of(net, walk->from_input, time, net->gate_width),
                                     node->index * out.stride),
                        out.stride);
        break;
    case RB_NODE_RECURRENT:
        compute_recurrent(walk, term, time);
        break;
    case RB_NODE_PROJECTION:
        compute_projection(walk, term, time);
        break;
    default: {
        const struct rb_elements elements = rb_all_elements(net, walk->cell, term, time);
        rb_compute_values(&elements);
    }
    }
}

/* Moves the live rows on to the next value of a state, and adds h to the layer's output. */
static void advance(const struct walk *walk, enum rb_state state, size_t time) {
    const struct rb_network *net = walk->net;
    const struct rb_cell *cell = walk->cell;
    const struct rb_vectors now = state_of(walk, state);
    const double *next = rb_node_values(net, cell, net->graph.next[state], time).values;
    const struct rb_vectors y = rb_from_unit(
        rb_step_of(net, net->sequences[cell->layer + 1], time, rb_output_width(net->problem)),
        rb_cell_output_offset(net, cell));
    for (size_t row = 0; row < net->rows; row++) {
        if (!rb_row_is_live(net, time, row))
            continue;
        double *values = now.values + row * now.stride;
        memcpy(values, next + row * now.stride, now.stride * sizeof *values);
        if (state != RB_STATE_H)
            continue;
        store(net, values, now.stride);
        for (size_t unit = 0; unit < now.stride; unit++)
            y.values[row * y.stride + unit] += values[unit];
    }
}

static void forward_cell(const struct walk *walk) {
    const struct rb_network *net = walk->net;
    const struct rb_cell *cell = walk->cell;
    const struct rb_vectors from_input = {walk->from_input, net->steps, net->gate_width};
    set_to_bias(from_input, cell->bias_ih, 0, net->gate_width);
    rb_add_product(
        net->noise, from_input, cell->weight_ih,
        (struct rb_vectors){net->sequences[cell->layer], net->steps, cell->weight_ih.columns});
    for (size_t nth = 0; nth < net->problem->seq; nth++) {
        const size_t time = rb_cell_time(net, cell, nth);
        for (rb_term term = 0; term < net->graph.count; term++)
            compute_node(walk, term, time);
        for (enum rb_state state = 0; state < net->graph.state_count; state++)
            advance(walk, state, time);
    }
}

/* How far a right kernel's value can be off, as a share of the RMS of its vector. */
static double forward_tolerance(const struct rb_network *net) {
    const struct rb_precision *precision =
        net->noise != NULL ? net->noise->precision : rb_precision_of(rb_dataset_type(net->data), 0);
    if (precision == NULL)
        return RB_DEFAULT_TOLERANCE;
    if (net->steps * net->gate_width <= FEW_UNITS)
        return KINK_UNITS * rb_coarsest_error(precision);
    /* Among many units, rounding flips enough signs by itself to show what that does. A declared
     * error can be too small for that. */
    return precision->dtype == RB_F32 ? rb_coarsest_error(precision) : 0;
}

static double rms_of_relu(const struct rb_network *net, const struct rb_cell *cell,
                          const struct rb_node *node) {
    double squares = 0, outputs = 0;
    for (size_t nth = 0; nth < net->problem->seq; nth++) {
        const size_t time = rb_cell_time(net, cell, nth);
        const struct rb_vectors in = rb_node_values(net, cell, node->operands[0], time);
        for (size_t row = 0; row < net->rows; row++) {
            if (!rb_row_is_live(net, time, row))
                continue;
            for (size_t at = row * in.stride; at < (row + 1) * in.stride; at++)
                squares += in.values[at] > 0 ? in.values[at] * in.values[at] : 0;
            outputs += (double)in.stride;
        }
    }
    return outputs > 0 ? sqrt(squares / outputs) : 0;
}

/* A kernel that is right to within the tolerance takes the same side beyond these. A ReLU has no
 * scale but that of its values, or of an earlier ReLU's, of which a shut gate lets a trace through.
 * However small another clamp's bounds, its operand is a sum of terms of about 1. */
static void set_kink_margins(const struct rb_network *net, struct rb_cell *cell) {
    double relu_scale = 0;
    for (rb_term term = 0; term < net->graph.count; term++) {
        const struct rb_node *node = &net->graph.nodes[term];
        if (rb_is_relu(node))
            relu_scale = fmax(relu_scale, rms_of_relu(net, cell, node));
        if (node->operation == RB_NODE_CLAMP)
            cell->kink_margins[term] =
                forward_tolerance(net) * (rb_is_relu(node) ? relu_scale : fmax(1, node->most));
    }
}

static void allocate_nodes(struct rb_network *net) {
    bool taped[RB_MOST_NODES] = {false};
    if (net->problem->pass == RB_TRAIN)
        rb_find_taped_nodes(&net->graph, taped);
    for (rb_term term = 0; term < net->graph.count; term++) {
        const size_t width = rb_width_of_node(net->problem, &net->graph.nodes[term]);
        if (!taped[term])
            net->scratch[term] = g_new(double, (net->rows * width));
        for (size_t i = 0; taped[term] && i < net->cell_count; i++)
            net->cells[i].tape[term] = g_new(double, (net->steps * width));
    }
}

void rb_network_forward(struct rb_network *net) {
    const struct rb_problem *p = net->problem;
    const size_t outputs = net->steps * rb_output_width(p);
    g_autofree double *from_input = g_new(double, net->steps * net->gate_width);
    g_autofree double *recurrent = g_new(double, net->rows * net->gate_width);
    struct walk walk = {net, .from_input = from_input, .recurrent = recurrent};
    rb_graph_find_products(&net->graph, walk.product_gates);
    allocate_nodes(net);
    for (size_t i = 0; i < net->cell_count; i++) {
        struct rb_cell *cell = &net->cells[i];
        if (cell->direction == 0)
            net->sequences[cell->layer + 1] = g_new0(double, outputs);
        walk.cell = cell;
        forward_cell(&walk);
        if (p->direction == RB_BI_SUM && cell->direction == 1)
            store(net, net->sequences[cell->layer + 1], outputs);
        if (p->pass == RB_TRAIN)
            set_kink_margins(net, cell);
    }
}
