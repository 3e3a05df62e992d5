/* The limits of a data set's parts. harness/docs/checks.md gives the reasons. */
#ifndef RB_JUDGE_CONDITIONING_H
#define RB_JUDGE_CONDITIONING_H

#include "data/dataset.h"

/* A limit above this share of the values would pass real faults. */
#define RB_MEANINGLESS_SHARE 0.01

/* The limit for data that is well conditioned. */
double rb_plain_limit(const struct rb_part *part, double tolerance);

/* The plain limit or, if more, what rounding alone can do to this part of this data. It costs
 * several runs of the oracle, once per data set. Each can only widen the limit, so they stop early
 * if it already allows `error`: whether it does never depends on what a kernel gave. */
double rb_conditioned_limit(rb_dataset *data, const struct rb_part *part, double tolerance,
                            double error);

/* On the largest error of a part, and on the RMS of its errors. */
struct rb_limits {
    double largest, rms;
};

/* The right values of a gradient for a kernel of that precision, whose cell limit changes them.
 * NULL if no rule says what they are. They last until another precision is asked about. */
const double *rb_right_gradient(rb_dataset *data, const struct rb_precision *precision,
                                size_t slot);

/* The two limits for the gradients of a kernel that rounds to a narrower type, or approximates. */
struct rb_limits rb_plain_gradient_limits(const struct rb_precision *precision,
                                          const struct rb_part *part, double tolerance);
/* Without `in_full` the limits are cheaper to compute, and may be too tight. */
struct rb_limits rb_conditioned_gradient_limits(rb_dataset *data,
                                                const struct rb_precision *precision,
                                                const struct rb_part *part, double tolerance,
                                                bool in_full);

#endif
