/* The right answers, in fp64. */
#ifndef RB_ORACLE_ORACLE_H
#define RB_ORACLE_ORACLE_H

#include "model/cells.h"
#include "oracle/arithmetic.h"
#include "oracle/dataset.h"

/* Replaces outputs[slot] for every output slot. With `noise`, each operation errs as it might in
 * a kernel, which shows how well the data is conditioned. */
void rb_oracle_run(const rb_dataset *data, struct rb_noise *noise, double **outputs);

/* The oracle's working memory when every row of the problem is distinct. */
uint64_t rb_oracle_bytes(const struct rb_problem *problem);

static inline bool rb_has_kinks(const struct rb_problem *problem) {
    return rb_cell_kind(problem->mode)->relu && problem->pass == RB_TRAIN;
}

/* ReLU's gradient jumps at zero, so two right kernels disagree wherever a pre-activation is within
 * rounding of it. This nudges the weights of a ReLU training case until none is. */
void rb_avoid_kinks(rb_dataset *data);

#endif
