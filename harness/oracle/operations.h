/* The element-wise operations of a cell's graph. Each has a value, a gradient and an allowance. */
#ifndef RB_ORACLE_OPERATIONS_H
#define RB_ORACLE_OPERATIONS_H

#include "oracle/allowance.h"
#include "oracle/network.h"

/* One node of a cell at one step: `count` of its [rows][hidden] elements, from `first` on. */
struct rb_elements {
    const struct rb_network *net;
    const struct rb_cell *cell;
    rb_term term;
    size_t time, first, count;
};

static inline struct rb_elements rb_all_elements(const struct rb_network *net,
                                                 const struct rb_cell *cell, rb_term term,
                                                 size_t time) {
    return (struct rb_elements){net, cell, term, time, 0, net->rows * net->problem->hidden};
}

/* Computes the elements from their operands' values, with the network's noise. */
void rb_compute_values(const struct rb_elements *elements);

/* Sets the nodes whose values rb_add_gradients and the matrices' gradients read, and no others. */
void rb_find_taped_nodes(const rb_graph *graph, bool taped[RB_MOST_NODES]);

/* Adds the node's gradient to its operands'. `gradients` are by node, and start at `first`. */
void rb_add_gradients(const struct rb_elements *elements, double *const *gradients);

/* `allowed` are by node, start at `first`, and leave out each operation's own rounding: that is
 * added where the result is used, since a new state and a matrix's operand round in other ways. */
void rb_compute_allowed(const struct rb_elements *elements, const struct rb_rounding *rounding,
                        struct rb_allowed *const *allowed);

/* How far a clamp's operand lies above the nearer of its bounds, where its slope jumps. */
static inline double rb_past_kink(const struct rb_node *clamp, double x) {
    return x - (fabs(x - clamp->most) < fabs(x - clamp->least) ? clamp->most : clamp->least);
}

/* Whether right kernels can disagree on the slope there. A ReLU's exact zero is one for all. */
static inline bool rb_is_on_kink(const struct rb_node *clamp, double margin, double x) {
    return !(x == 0 && rb_is_relu(clamp)) && fabs(rb_past_kink(clamp, x)) < margin;
}

#endif
