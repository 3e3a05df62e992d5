/* The oracle's internals: a network of cells, one per layer and direction, with what each saw.
 *
 * Every row is computed at every step. A row that has ended then gets its old state back. */
#ifndef RB_ORACLE_NETWORK_H
#define RB_ORACLE_NETWORK_H

#include "model/cells.h"
#include "oracle/arithmetic.h"
#include "oracle/levels.h"

struct rb_cell {
    size_t layer, direction;
    struct rb_matrix weight_ih, weight_hh, weight_hr;
    const float *bias_ih, *bias_hh, *peephole;

    /* [seq][rows][...], by the step's place in the input. */
    double *gates; /* Activated; z is not yet scaled by the attention. */
    double *h_before, *c_before;
    double *inner;       /* RNN: the pre-activation. LSTM: c'. GRU: u_n. Classic GRU: r*h. */
    double *unprojected; /* o*tanh(c'), with projection. */
    double kink_margin;  /* ReLU: how far from zero a pre-activation must be to have a sure sign. */
};

struct rb_network {
    const rb_dataset *data;
    const struct rb_problem *problem;
    const struct rb_cell_kind *kind;
    struct rb_noise *noise;
    struct rb_range range; /* Of what int8 quantises, which the oracle clamps and does not round. */
    size_t rows, steps;    /* steps is seq * rows */
    size_t gate_width, state_width, cell_count;
    struct rb_cell *cells;
    double **sequences; /* [layers + 1]: each layer's input, then the last one's output. */
    double *h, *c;      /* [cells][rows][...]: the states. */
    double *attention;  /* [seq][rows]; zeros for a cell without it. */
};

struct rb_network rb_network_new(const rb_dataset *data, struct rb_noise *noise);
void rb_network_free(struct rb_network *net);
void rb_cell_forget(struct rb_cell *cell);

/* An input in fp64, or `count` zeros if the case has none. Padding is zero too. Free it. */
double *rb_network_input(const struct rb_network *net, enum rb_role role, size_t count);

/* Hands `values` over as that output, or frees them if the case has none. */
void rb_network_output(const struct rb_network *net, double **outputs, enum rb_role role,
                       const struct rb_cell *cell, double *values);

/* The place in the input of the cell's nth step. */
static inline size_t rb_cell_time(const struct rb_network *net, const struct rb_cell *cell,
                                  size_t nth) {
    const bool reverse = net->problem->direction == RB_REV || cell->direction == 1;
    return reverse ? net->problem->seq - 1 - nth : nth;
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

static inline double rb_peephole(const struct rb_network *net, const struct rb_cell *cell,
                                 size_t gate, size_t unit) {
    return cell->peephole == NULL ? 0 : cell->peephole[gate * net->problem->hidden + unit];
}

static inline bool rb_is_on_kink(const struct rb_cell *cell, double pre_activation) {
    return pre_activation != 0 && fabs(pre_activation) < cell->kink_margin;
}

#endif
