/* The oracle's internals: a network of cells, one per layer and direction, with what each saw.
 *
 * Every row is computed at every step. A row that has ended keeps its old state. */
#ifndef RB_ORACLE_NETWORK_H
#define RB_ORACLE_NETWORK_H

#include "data/quantize.h"
#include "model/cells.h"
#include "oracle/arithmetic.h"

struct rb_cell {
    size_t layer, direction;
    bool reversed; /* It walks from the last step to the first. */
    struct rb_matrix weight_ih, weight_hh, weight_hr;
    const float *bias_ih, *bias_hh, *peephole;

    /* The rest is by node, and for training. */
    double *tape[RB_MOST_NODES]; /* [seq][rows][...], if a gradient needs its values; else NULL. */
    /* For each clamp node: how far its operand must be from a bound for every right kernel to land
     * on the same side. */
    double kink_margins[RB_MOST_NODES];
};

struct rb_network {
    const rb_dataset *data;
    const struct rb_problem *problem;
    rb_graph graph; /* It may be edited before a pass, and so may the cells' parameters. */
    struct rb_noise *noise;
    /* The range of what int8 quantises, which the oracle clamps and does not round. */
    struct rb_range range;
    size_t rows, steps; /* steps is seq * rows */
    size_t gate_width, state_width, cell_count;
    struct rb_cell *cells;
    double **sequences;             /* [layers + 1]: each layer's input, then the last's output. */
    double *states[RB_MOST_STATES]; /* [cells][rows][...] */
    double *attention;              /* [seq][rows]; zeros for a cell without it. */
    double *scratch[RB_MOST_NODES]; /* [rows][...]: the latest values of the nodes on no tape. */
};

struct rb_network rb_network_new(const rb_dataset *data, struct rb_noise *noise);
void rb_network_free(struct rb_network *net);

/* Clamps each new c to that bound too, unless it is 0. */
void rb_network_limit_cells(struct rb_network *net, float bound);

/* An input in fp64, or `count` zeros if the case has none. Padding is zero too. Free it. */
double *rb_network_input(const struct rb_network *net, enum rb_role role, size_t count);

/* Hands `values` over as that output, or frees them if the case has none. */
void rb_network_output(const struct rb_network *net, double **outputs, enum rb_role role,
                       const struct rb_cell *cell, double *values);

static inline enum rb_role rb_final_role(enum rb_state state) {
    return state == RB_STATE_H ? RB_HN : RB_CN;
}

static inline size_t rb_width_of_state(const struct rb_problem *problem, enum rb_state state) {
    return state == RB_STATE_H ? rb_state_width(problem) : problem->hidden;
}

static inline size_t rb_width_of_node(const struct rb_problem *problem,
                                      const struct rb_node *node) {
    if (node->operation == RB_NODE_STATE)
        return rb_width_of_state(problem, (enum rb_state)node->index);
    return node->operation == RB_NODE_PROJECTION ? problem->proj : problem->hidden;
}

/* The place in the input of the cell's nth step. */
static inline size_t rb_cell_time(const struct rb_network *net, const struct rb_cell *cell,
                                  size_t nth) {
    return cell->reversed ? net->problem->seq - 1 - nth : nth;
}

static inline bool rb_row_is_live(const struct rb_network *net, size_t time, size_t row) {
    return time < (size_t)net->data->lengths[row];
}

/* Where the cell's units start within one step of its layer's output. */
static inline size_t rb_cell_output_offset(const struct rb_network *net,
                                           const struct rb_cell *cell) {
    return net->problem->direction == RB_BI ? cell->direction * net->state_width : 0;
}

/* One step's vectors out of a [seq][rows][width] array. */
static inline struct rb_vectors rb_step_of(const struct rb_network *net, double *values,
                                           size_t time, size_t width) {
    return (struct rb_vectors){values + time * net->rows * width, net->rows, width};
}

/* A node's values at that step. Unless it is on the tape, they are those of the latest step. */
static inline struct rb_vectors rb_node_values(const struct rb_network *net,
                                               const struct rb_cell *cell, rb_term term,
                                               size_t time) {
    const size_t width = rb_width_of_node(net->problem, &net->graph.nodes[term]);
    return cell->tape[term] != NULL ? rb_step_of(net, cell->tape[term], time, width)
                                    : rb_step_of(net, net->scratch[term], 0, width);
}

/* The walks over a network, in oracle/forward.c and oracle/backward.c. */

/* Call it once for each network. In training it leaves the cells' tapes and kink margins. */
void rb_network_forward(struct rb_network *net);
void rb_network_backward(const struct rb_network *net, double **outputs);

#endif
