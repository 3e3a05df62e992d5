/* Walks each cell through time, carrying an error allowance beside every value. */
#include "oracle/bounds.h"

#include "oracle/fixed_point.h"
#include "oracle/operations.h"

/* One cell's walk. Arrays are [rows][...], of the current step. */
struct walk {
    const struct rb_network *net;
    const struct rb_cell *cell;
    const struct rb_rounding *rounding;
    size_t product_gates[RB_MOST_NODES];
    struct rb_allowed *nodes[RB_MOST_NODES];   /* As rb_compute_allowed has them. */
    struct rb_allowed *states[RB_MOST_STATES]; /* As the kernel carries them. */
    const struct rb_allowed *from_input;       /* W_ih x + b_ih, of all gates. */
    struct rb_allowed *product;                /* The latest product with W_hh. */
    rb_term product_term;                      /* Its first node. */
    struct rb_weight_allowance of_weight_hh, of_weight_hr;
    struct rb_saturation saturation;
};

/* `width` units of each row of `from`, whose rows are `stride` apart. */
static void copy_units(const struct walk *walk, struct rb_allowed *to,
                       const struct rb_allowed *from, size_t width, size_t stride) {
    for (size_t row = 0; row < walk->net->rows; row++)
        for (size_t unit = 0; unit < width; unit++)
            to[row * width + unit] = from[row * stride + unit];
}

/* The matrix gets its operand in the type of h. Free it. */
static struct rb_allowed *multiply(const struct walk *walk, struct rb_matrix matrix,
                                   struct rb_weight_allowance weights, const float *bias,
                                   rb_term operand) {
    const size_t rows = walk->net->rows;
    if (walk->net->graph.nodes[operand].operation == RB_NODE_STATE)
        return rb_allowed_product(walk->rounding, matrix, weights, bias, walk->nodes[operand],
                                  rows);
    g_autofree struct rb_allowed *carried = g_new(struct rb_allowed, (rows * matrix.columns));
    for (size_t at = 0; at < rows * matrix.columns; at++)
        carried[at] = rb_carried(walk->rounding, walk->nodes[operand][at]);
    return rb_allowed_product(walk->rounding, matrix, weights, bias, carried, rows);
}

static void compute_recurrent(struct walk *walk, rb_term term) {
    const struct rb_node *nodes = walk->net->graph.nodes;
    const size_t hidden = walk->net->problem->hidden, first = nodes[term].index * hidden;
    const float *bias = walk->cell->bias_hh;
    if (walk->product_gates[term] > 0) {
        g_free(walk->product);
        walk->product = multiply(
            walk, rb_rows_of(walk->cell->weight_hh, first, walk->product_gates[term] * hidden),
            walk->of_weight_hh, bias != NULL ? bias + first : NULL, nodes[term].operands[0]);
        walk->product_term = term;
    }
    copy_units(walk, walk->nodes[term],
               walk->product + (first - nodes[walk->product_term].index * hidden), hidden,
               walk->product_gates[walk->product_term] * hidden);
}

static void compute_node(struct walk *walk, rb_term term, size_t time) {
    const struct rb_network *net = walk->net;
    const struct rb_node *node = &net->graph.nodes[term];
    const size_t width = rb_width_of_node(net->problem, node);
    struct rb_allowed *out = walk->nodes[term];
    switch (node->operation) {
    case RB_NODE_STATE:
        copy_units(walk, out, walk->states[node->index], width, width);
        break;
    case RB_NODE_ATTENTION:
        for (size_t at = 0; at < net->rows * width; at++)
            out[at] = rb_given(walk->rounding, net->attention[time * net->rows + at / width]);
        break;
    case RB_NODE_INPUT:
        copy_units(walk, out, walk->from_input + node->index * width, width, net->gate_width);
        break;
    case RB_NODE_RECURRENT:
        compute_recurrent(walk, term);
        break;
    case RB_NODE_PROJECTION:
        walk->nodes[term] =
            multiply(walk, walk->cell->weight_hr, walk->of_weight_hr, NULL, node->operands[0]);
        g_free(out);
        break;
    default: {
        const struct rb_elements elements = rb_all_elements(net, walk->cell, term, time);
        rb_compute_allowed(&elements, walk->rounding, walk->nodes);
        if (walk->rounding->precision->declared.fixed_point)
            rb_allow_fixed_point(&walk->saturation, &elements, walk->rounding, walk->nodes);
    }
    }
}

/* The state to go on from: the kernel's y where that is right, so that one wrong element does not
 * shift the blame to those after it. The kernel's own state may be finer than its y, by up to an
 * ulp. */
static struct rb_allowed fed_back(const struct rb_rounding *rounding, struct rb_allowed h, double y,
                                  double least_limit) {
    const struct rb_limit limit = rb_limit_of(rounding, h, rounding->fed_factor);
    if (!(fabs(y - limit.expected) <= MAX(limit.rounding + limit.beyond, least_limit)))
        return rb_carried(rounding, h);
    return (struct rb_allowed){y, 2 * rb_half_ulp(rounding->precision, fabs(y))};
}

/* Moves one live row on to its next state, and adds that to the layer's output. */
static void advance(const struct walk *walk, size_t time, size_t row, const rb_bounds *bounds,
                    const struct rb_feedback *feedback) {
    const struct rb_network *net = walk->net;
    const struct rb_problem *p = net->problem;
    const size_t state = net->state_width, width = rb_output_width(p);
    const size_t offset = rb_cell_output_offset(net, walk->cell);
    const size_t final_row = (size_t)(walk->cell - net->cells) * net->rows + row;
    struct rb_allowed *y = bounds->of_role[RB_Y] + (time * net->rows + row) * width + offset;
    const float *given = NULL;
    if (feedback != NULL && feedback->batch_row[row] < p->batch)
        given = feedback->y + (time * p->batch + feedback->batch_row[row]) * width + offset;

    const rb_term *next = net->graph.next;
    for (size_t unit = 0, at = row * state; unit < state; unit++, at++) {
        const struct rb_allowed h = walk->nodes[next[RB_STATE_H]][at];
        const struct rb_allowed carried =
            given != NULL ? fed_back(walk->rounding, h, given[unit], feedback->least_limit)
                          : rb_carried(walk->rounding, h);
        bounds->of_role[RB_HN][final_row * state + unit] = h;
        walk->states[RB_STATE_H][at] = carried;
        y[unit] = p->direction == RB_BI_SUM ? rb_plus(y[unit], carried) : h;
    }
    if (net->graph.state_count <= RB_STATE_C)
        return;
    for (size_t unit = 0, at = row * p->hidden; unit < p->hidden; unit++, at++) {
        const struct rb_allowed c = walk->nodes[next[RB_STATE_C]][at];
        bounds->of_role[RB_CN][final_row * p->hidden + unit] = c;
        walk->states[RB_STATE_C][at] = rb_stored(walk->rounding, c);
    }
}

static struct rb_allowed *given_values(const struct rb_rounding *rounding, const double *values,
                                       size_t count) {
    struct rb_allowed *given = g_new(struct rb_allowed, count);
    for (size_t at = 0; at < count; at++)
        given[at] = rb_given(rounding, values[at]);
    return given;
}

/* `count` elements of an initial state, from `first` on. A kernel may clamp a c0 beyond its limit
 * as it reads it, or only the c that follows. */
static struct rb_allowed *initial_values(const struct rb_network *net,
                                         const struct rb_rounding *rounding, enum rb_state state,
                                         size_t first, size_t count) {
    const struct rb_approximation declared = rounding->precision->declared;
    const double step = rb_cell_step(declared);
    struct rb_allowed *values = given_values(rounding, net->states[state] + first, count);
    for (size_t at = 0; state == RB_STATE_C && declared.cell_limit > 0 && at < count; at++) {
        const double half_excess = fmax(fabs(values[at].value) - declared.cell_limit, 0) / 2;
        values[at].value -= copysign(half_excess, values[at].value);
        values[at].allowance += half_excess + step / 2;
    }
    return values;
}

static void walk_cell(const struct rb_network *net, size_t index,
                      const struct rb_rounding *rounding, const struct rb_allowed *input,
                      const rb_bounds *bounds, const struct rb_feedback *feedback) {
    const struct rb_cell *cell = &net->cells[index];
    const rb_graph *graph = &net->graph;
    g_autofree struct rb_allowed *from_input = rb_allowed_product(
        rounding, cell->weight_ih, rb_weight_allowance_of(rounding, cell->weight_ih), cell->bias_ih,
        input, net->steps);
    struct walk walk = {net, cell, rounding,
                        .of_weight_hh = rb_weight_allowance_of(rounding, cell->weight_hh),
                        .of_weight_hr = rb_weight_allowance_of(rounding, cell->weight_hr)};
    rb_graph_find_products(graph, walk.product_gates);
    for (enum rb_state state = 0; state < graph->state_count; state++) {
        const size_t count = net->rows * rb_width_of_state(net->problem, state);
        walk.states[state] = initial_values(net, rounding, state, index * count, count);
    }
    for (rb_term term = 0; term < graph->count; term++)
        walk.nodes[term] = g_new(struct rb_allowed,
                                 (net->rows * rb_width_of_node(net->problem, &graph->nodes[term])));

    for (size_t nth = 0; nth < net->problem->seq; nth++) {
        const size_t time = rb_cell_time(net, cell, nth);
        walk.from_input = from_input + time * net->rows * net->gate_width;
        for (rb_term term = 0; term < graph->count; term++)
            compute_node(&walk, term, time);
        for (size_t row = 0; row < net->rows; row++)
            if (rb_row_is_live(net, time, row))
                advance(&walk, time, row, bounds, feedback);
    }

    for (rb_term term = 0; term < graph->count; term++)
        g_free(walk.nodes[term]);
    for (enum rb_state state = 0; state < graph->state_count; state++)
        g_free(walk.states[state]);
    g_free(walk.product);
    rb_saturation_clear(&walk.saturation);
}

void rb_bounds_find(rb_bounds *bounds, const rb_dataset *data, const struct rb_rounding *rounding,
                    const struct rb_feedback *feedback) {
    struct rb_network net = rb_network_new(data, NULL);
    rb_network_limit_cells(&net, rounding->precision->declared.cell_limit);
    const struct rb_problem *p = net.problem;
    const size_t states = net.cell_count * net.rows, outputs = net.steps * rb_output_width(p);
    rb_bounds_clear(bounds);
    /* Rows without a step keep their initial states. */
    for (enum rb_state state = 0; state < net.graph.state_count; state++)
        bounds->of_role[rb_final_role(state)] =
            initial_values(&net, rounding, state, 0, states * rb_width_of_state(p, state));

    struct rb_allowed *input = given_values(rounding, net.sequences[0], net.steps * p->input);
    for (size_t layer = 0; layer < p->layers; layer++) {
        const bool is_top = layer + 1 == p->layers;
        bounds->of_role[RB_Y] = g_new0(struct rb_allowed, outputs);
        for (size_t direction = 0; direction < rb_directions(p); direction++)
            walk_cell(&net, layer * rb_directions(p) + direction, rounding, input, bounds,
                      is_top ? feedback : NULL);
        g_free(input);
        input = bounds->of_role[RB_Y];
        for (size_t at = 0; !is_top && at < outputs; at++)
            input[at] = rb_carried(rounding, input[at]);
    }
    rb_network_free(&net);
}

void rb_bounds_clear(rb_bounds *bounds) {
    for (size_t role = 0; role < G_N_ELEMENTS(bounds->of_role); role++)
        g_clear_pointer(&bounds->of_role[role], g_free);
}
