/* What fixed point adds to the allowances of a step: gate sums that saturate, and a coarse c. */
#ifndef RB_ORACLE_FIXED_POINT_H
#define RB_ORACLE_FIXED_POINT_H

#include "oracle/operations.h"

/* By node, from each gate's sum to its activation: the values if the sum saturates. A kernel may
 * have these, the exact ones, or any between. Starts as {0}. */
struct rb_saturation {
    struct rb_allowed *nodes[RB_MOST_NODES];
};

void rb_saturation_clear(struct rb_saturation *saturation);

/* Follows rb_compute_allowed on all elements of each node. */
void rb_allow_fixed_point(struct rb_saturation *saturation, const struct rb_elements *elements,
                          const struct rb_rounding *rounding, struct rb_allowed *const *allowed);

#endif
