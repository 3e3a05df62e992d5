/* Carries the saturation of gate sums, and the coarse steps of c, through a cell's allowances. */
#include "oracle/fixed_point.h"

void rb_saturation_clear(struct rb_saturation *saturation) {
    for (rb_term term = 0; term < RB_MOST_NODES; term++)
        g_clear_pointer(&saturation->nodes[term], g_free);
}

static double saturated(double sum) {
    return CLAMP(sum, -RB_FIXED_POINT_RANGE, RB_FIXED_POINT_RANGE);
}

/* Whether the node is a further step on the way from a gate's sum to its activation. */
static bool continues_gate(const struct rb_node *node) {
    return node->operation == RB_NODE_PEEPHOLE || node->operation == RB_NODE_CLAMP ||
           node->operation == RB_NODE_LINE || node->operation == RB_NODE_SIGMOID ||
           node->operation == RB_NODE_TANH;
}

static bool ends_gate(const rb_graph *graph, rb_term term) {
    for (rb_term later = term + 1; later < graph->count; later++)
        if (continues_gate(&graph->nodes[later]) && graph->nodes[later].operands[0] == term)
            return false;
    return true;
}

/* b_hh joins the input's product before that saturates, unless a gate scales it. */
static void saturate_sums(const struct rb_elements *elements, struct rb_allowed *const *allowed,
                          struct rb_allowed *out) {
    const struct rb_node *nodes = elements->net->graph.nodes;
    const rb_term *operands = nodes[elements->term].operands;
    const size_t hidden = elements->net->problem->hidden;
    const float *bias =
        nodes[operands[1]].operation == RB_NODE_RECURRENT ? elements->cell->bias_hh : NULL;
    for (size_t at = 0; at < elements->count; at++) {
        const double b = bias != NULL ? bias[nodes[operands[1]].index * hidden + at % hidden] : 0;
        const double of_input = saturated(allowed[operands[0]][at].value + b);
        out[at] = (struct rb_allowed){saturated(of_input + allowed[operands[1]][at].value - b),
                                      allowed[elements->term][at].allowance};
    }
}

static void continue_gate(const struct rb_saturation *saturation,
                          const struct rb_elements *elements, const struct rb_rounding *rounding,
                          struct rb_allowed *const *allowed) {
    const struct rb_node *node = &elements->net->graph.nodes[elements->term];
    struct rb_allowed *mixed[RB_MOST_NODES], *out = saturation->nodes[elements->term];
    memcpy(mixed, allowed, sizeof mixed);
    mixed[node->operands[0]] = saturation->nodes[node->operands[0]];
    mixed[elements->term] = out;
    rb_compute_allowed(elements, rounding, mixed);
    for (size_t at = 0; node->operation == RB_NODE_PEEPHOLE && at < elements->count; at++)
        out[at].value = saturated(out[at].value);
}

void rb_allow_fixed_point(struct rb_saturation *saturation, const struct rb_elements *elements,
                          const struct rb_rounding *rounding, struct rb_allowed *const *allowed) {
    const rb_graph *graph = &elements->net->graph;
    const rb_term term = elements->term;
    const struct rb_node *node = &graph->nodes[term];
    struct rb_allowed *exact = allowed[term];
    if (graph->state_count > RB_STATE_C && term == graph->next[RB_STATE_C]) {
        const double step = rb_cell_step(rounding->precision->declared);
        for (size_t at = 0; at < elements->count; at++)
            exact[at].allowance += step;
    }

    const bool is_sum = node->operation == RB_NODE_GATE_SUM;
    if (!is_sum && !(continues_gate(node) && saturation->nodes[node->operands[0]] != NULL))
        return;
    if (saturation->nodes[term] == NULL)
        saturation->nodes[term] = g_new(struct rb_allowed, elements->count);
    struct rb_allowed *cut = saturation->nodes[term];
    if (is_sum)
        saturate_sums(elements, allowed, cut);
    else
        continue_gate(saturation, elements, rounding, allowed);
    if (!ends_gate(graph, term))
        return;
    /* The declared error takes in the rounding of the sum, which a ReLU or a hard sigmoid has too.
     */
    const double of_sum = node->operation == RB_NODE_CLAMP ? rounding->precision->activation : 0;
    for (size_t at = 0; at < elements->count; at++)
        exact[at].allowance = fmax(exact[at].allowance, cut[at].allowance) + of_sum +
                              fabs(cut[at].value - exact[at].value);
}
