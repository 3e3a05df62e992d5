/* How far an output may be from the oracle's. harness/docs/checks.md gives the reasons. */
#ifndef RB_ORACLE_TOLERANCE_H
#define RB_ORACLE_TOLERANCE_H

#include "oracle/dataset.h"

/* Largest error over RMS: honest fp32 stays under 9e-6, and 10-bit weights give 2.5e-4 or more. */
#define RB_DEFAULT_TOLERANCE 5e-5

/* Flushing subnormals to zero is no error. */
#define RB_NEGLIGIBLE 1e-30

struct rb_tolerances {
    double of_role[RB_GRAD_WEIGHT_PEEPHOLE + 1];
};

struct rb_tolerances rb_default_tolerances(void);

/* Applies "1e-4" or "y=1e-4,grad=2e-4" on top of what is set. */
bool rb_tolerances_parse(const char *text, struct rb_tolerances *tolerances, GError **error);

/* The limit for data that is well conditioned. */
double rb_plain_limit(const struct rb_part *part, double tolerance);

/* The plain limit or, if more, what rounding alone can do to this part of this data. It costs
 * several runs of the oracle, once per data set, and never depends on what a kernel gave. */
double rb_conditioned_limit(rb_dataset *data, const struct rb_part *part, double tolerance);

#endif
