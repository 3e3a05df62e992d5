/* The forward pass with an allowance beside each value. */
#ifndef RB_ORACLE_BOUNDS_H
#define RB_ORACLE_BOUNDS_H

#include "oracle/allowance.h"

/* What a kernel gave for y, to take as the top layer's earlier states. */
struct rb_feedback {
    const float *y;
    const size_t *batch_row; /* For each distinct row, one that repeats it; or `batch` for none. */
    double least_limit;      /* What the tolerance allows in any case. */
};

/* By role: y, hn and cn of the distinct rows, before their last rounding. Starts as {0}. */
typedef struct rb_bounds {
    struct rb_allowed *of_role[RB_ROLE_COUNT];
} rb_bounds;

/* `feedback` may be NULL, and must be with RB_BI_SUM. */
void rb_bounds_find(rb_bounds *bounds, const rb_dataset *data, const struct rb_rounding *rounding,
                    const struct rb_feedback *feedback);
void rb_bounds_clear(rb_bounds *bounds);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_bounds, rb_bounds_clear)

#endif
