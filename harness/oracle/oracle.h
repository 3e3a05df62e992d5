/* The right answers, in fp64. */
#ifndef RB_ORACLE_ORACLE_H
#define RB_ORACLE_ORACLE_H

#include "data/dataset.h"
#include "oracle/arithmetic.h"

/* Replaces outputs[slot] for every output slot. With `noise`, each operation errs as it might in
 * a kernel, which shows how well the data is conditioned. */
void rb_oracle_run(const rb_dataset *data, struct rb_noise *noise, double **outputs);

/* The same for a kernel that declares that `cell_limit`. */
void rb_oracle_run_limited(const rb_dataset *data, float cell_limit, struct rb_noise *noise,
                           double **outputs);

/* The oracle's working memory when every row of the problem is distinct. */
uint64_t rb_oracle_bytes(const struct rb_problem *problem);

/* Whether the problem has gradients that jump, as ReLU's does at zero. */
bool rb_has_kinks(const struct rb_problem *problem);

/* Two right kernels disagree wherever a value is within rounding of such a kink. This nudges the
 * weights until none is. */
void rb_avoid_kinks(rb_dataset *data);

#endif
