/* The constructors of a cell graph's nodes, and queries on a finished graph. */
#include "model/graph.h"

#include <glib.h>

size_t rb_graph_count(const rb_graph *graph, enum rb_operation operation) {
    size_t count = 0;
    for (rb_term term = 0; term < graph->count; term++)
        count += graph->nodes[term].operation == operation;
    return count;
}

void rb_graph_find_products(const rb_graph *graph, size_t gates[RB_MOST_NODES]) {
    rb_term latest = 0;
    for (rb_term term = 0; term < graph->count; term++) {
        const struct rb_node *node = &graph->nodes[term], *first = &graph->nodes[latest];
        gates[term] = 0;
        if (node->operation != RB_NODE_RECURRENT)
            continue;
        const bool joins = gates[latest] > 0 && !first->apart && !node->apart &&
                           node->operands[0] == first->operands[0] &&
                           node->index == first->index + gates[latest];
        latest = joins ? latest : term;
        gates[latest]++;
    }
}

static rb_term append(rb_graph *graph, struct rb_node node) {
    g_assert(graph->count < RB_MOST_NODES);
    graph->nodes[graph->count] = node;
    return graph->count++;
}

rb_term rb_state(rb_graph *graph, enum rb_state state) {
    graph->state_count = MAX(graph->state_count, (size_t)state + 1);
    return append(graph, (struct rb_node){RB_NODE_STATE, .index = state});
}

rb_term rb_attention(rb_graph *graph) {
    return append(graph, (struct rb_node){RB_NODE_ATTENTION});
}

static rb_term add_input(rb_graph *graph, size_t gate, rb_term recurrent) {
    const rb_term input = append(graph, (struct rb_node){RB_NODE_INPUT, .index = gate});
    return append(graph, (struct rb_node){RB_NODE_GATE_SUM, {input, recurrent}});
}

rb_term rb_gate_sum(rb_graph *graph, size_t gate, rb_term v) {
    return add_input(graph, gate, append(graph, (struct rb_node){RB_NODE_RECURRENT, {v}, gate}));
}

rb_term rb_scaled_gate_sum(rb_graph *graph, size_t gate, rb_term v, rb_term factor) {
    const rb_term recurrent =
        append(graph, (struct rb_node){RB_NODE_RECURRENT, {v}, gate, .apart = true});
    return add_input(graph, gate, rb_multiply(graph, factor, recurrent));
}

rb_term rb_projection(rb_graph *graph, rb_term x) {
    return append(graph, (struct rb_node){RB_NODE_PROJECTION, {x}});
}

rb_term rb_add_peephole(rb_graph *graph, rb_term sum, size_t peephole, rb_term c) {
    return append(graph, (struct rb_node){RB_NODE_PEEPHOLE, {sum, c}, peephole});
}

rb_term rb_add(rb_graph *graph, rb_term x, rb_term y) {
    return append(graph, (struct rb_node){RB_NODE_ADD, {x, y}});
}

rb_term rb_multiply(rb_graph *graph, rb_term x, rb_term y) {
    return append(graph, (struct rb_node){RB_NODE_MULTIPLY, {x, y}});
}

rb_term rb_one_minus(rb_graph *graph, rb_term x) {
    return append(graph, (struct rb_node){RB_NODE_ONE_MINUS, {x}});
}

rb_term rb_line(rb_graph *graph, rb_term x, double slope, double offset) {
    return append(graph, (struct rb_node){RB_NODE_LINE, {x}, .slope = slope, .offset = offset});
}

rb_term rb_blend(rb_graph *graph, rb_term gate, rb_term if_shut, rb_term if_open) {
    return append(graph, (struct rb_node){RB_NODE_BLEND, {gate, if_shut, if_open}});
}

rb_term rb_sigmoid(rb_graph *graph, rb_term x) {
    return append(graph, (struct rb_node){RB_NODE_SIGMOID, {x}});
}

rb_term rb_tanh(rb_graph *graph, rb_term x) {
    return append(graph, (struct rb_node){RB_NODE_TANH, {x}});
}

rb_term rb_clamp(rb_graph *graph, rb_term x, double least, double most) {
    return append(graph, (struct rb_node){RB_NODE_CLAMP, {x}, .least = least, .most = most});
}
