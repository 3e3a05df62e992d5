/* One step of a cell, as expressions over its gates and states. model/cells.c builds a graph for
 * each mode, and the oracle's values, gradients, allowances and kinks are walks over it.
 *
 * A graph is a plain value, so a copy can be edited: to read the gates in another order, say. */
#ifndef RB_MODEL_GRAPH_H
#define RB_MODEL_GRAPH_H

#include <math.h>
#include <rnnbench.h>

enum { RB_MOST_NODES = 48, RB_MOST_OPERANDS = 3 };

/* Every cell has h. */
enum rb_state { RB_STATE_H, RB_STATE_C, RB_MOST_STATES };

/* A node has a vector for each batch row: R wide for h and a projection, and otherwise H. Below,
 * x, y and z are its operands, and k is its `index`. */
enum rb_operation {
    RB_NODE_STATE,     /* State k, as the step finds it. */
    RB_NODE_ATTENTION, /* The row's attention, in every unit. */
    RB_NODE_INPUT,     /* W_ih[k] times the layer's input, + b_ih[k] */
    /* int8 quantises the operand of these two. */
    RB_NODE_RECURRENT,  /* W_hh[k] x + b_hh[k] */
    RB_NODE_PROJECTION, /* W_hr x */
    /* The rest work element by element. */
    RB_NODE_GATE_SUM, /* x + y, which a kernel may sum term by term, each product onto the other. */
    RB_NODE_PEEPHOLE, /* x + p[k]*y */
    RB_NODE_ADD,
    RB_NODE_MULTIPLY,
    RB_NODE_ONE_MINUS,
    RB_NODE_LINE,  /* slope*x + offset */
    RB_NODE_BLEND, /* (1 - x)*y + x*z */
    RB_NODE_SIGMOID,
    RB_NODE_TANH,
    RB_NODE_CLAMP, /* x, but from `least` to `most`. Its slope is 0 at both. */
};

/* A node's place in its graph. */
typedef size_t rb_term;

struct rb_node {
    enum rb_operation operation;
    rb_term operands[RB_MOST_OPERANDS]; /* Earlier nodes; 0 where it has fewer. */
    size_t index;
    bool apart; /* For a recurrent product: a kernel cannot fuse it with its neighbours'. */
    double slope, offset;
    double least, most;
};

#define RB_NO_GATE SIZE_MAX

typedef struct rb_graph {
    struct rb_node nodes[RB_MOST_NODES];
    size_t count;
    size_t state_count;
    rb_term next[RB_MOST_STATES]; /* Each state after the step. */
    /* The state lasts while the first is open and the second is shut. Either may be RB_NO_GATE. */
    size_t keeping_gate, admitting_gate;
    const char *gate_letters; /* One for each gate; NULL if it has only one. */
} rb_graph;

static inline bool rb_is_elementwise(const struct rb_node *node) {
    return node->operation >= RB_NODE_GATE_SUM;
}

static inline bool rb_is_relu(const struct rb_node *node) {
    return node->operation == RB_NODE_CLAMP && isinf(node->most);
}

/* How many of the graph's nodes have that operation. */
size_t rb_graph_count(const rb_graph *graph, enum rb_operation operation);

/* Neighbouring gates that multiply the same vector share one product, as in a kernel. This gives
 * the number of gates for the first node of each product, and 0 for every other node. */
void rb_graph_find_products(const rb_graph *graph, size_t gates[RB_MOST_NODES]);

/* Each of these adds to the graph. A gate has one input node and one recurrent node. */
rb_term rb_state(rb_graph *graph, enum rb_state state);
rb_term rb_attention(rb_graph *graph);
/* The gate's input product plus its recurrent product with `v`. */
rb_term rb_gate_sum(rb_graph *graph, size_t gate, rb_term v);
/* The same, with the recurrent product and its bias multiplied by `factor`. */
rb_term rb_scaled_gate_sum(rb_graph *graph, size_t gate, rb_term v, rb_term factor);
rb_term rb_projection(rb_graph *graph, rb_term x);
rb_term rb_add_peephole(rb_graph *graph, rb_term sum, size_t peephole, rb_term c);
rb_term rb_add(rb_graph *graph, rb_term x, rb_term y);
rb_term rb_multiply(rb_graph *graph, rb_term x, rb_term y);
rb_term rb_one_minus(rb_graph *graph, rb_term x);
rb_term rb_line(rb_graph *graph, rb_term x, double slope, double offset);
/* `if_shut` where the gate is 0, and `if_open` where it is 1. */
rb_term rb_blend(rb_graph *graph, rb_term gate, rb_term if_shut, rb_term if_open);
rb_term rb_sigmoid(rb_graph *graph, rb_term x);
rb_term rb_tanh(rb_graph *graph, rb_term x);
rb_term rb_clamp(rb_graph *graph, rb_term x, double least, double most);

#endif
