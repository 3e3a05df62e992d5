/* How far an output may be from the oracle's. harness/docs/checks.md gives the reasons. */
#ifndef RB_JUDGE_TOLERANCE_H
#define RB_JUDGE_TOLERANCE_H

#include <glib.h>
#include <stdbool.h>

#include "data/precision.h"
#include "model/roles.h"

struct rb_tolerances {
    double of_role[RB_ROLE_COUNT];
    /* The fields below belong to one implementation. */
    uint64_t math;        /* Its features, which say what it rounds to behind fp32 tensors. */
    bool empty_rows_zero; /* RB_CONVENTION_EMPTY_ROW_ZERO */
    struct rb_approximation declared;
};

struct rb_tolerances rb_default_tolerances(void);

/* What that implementation may do to the problem's values; NULL for plain fp32. */
const struct rb_precision *rb_precision_under(const struct rb_tolerances *tolerances,
                                              const struct rb_problem *problem);

/* Applies "1e-4" or "y=1e-4,grad=2e-4" on top of what is set. */
bool rb_tolerances_parse(const char *text, struct rb_tolerances *tolerances, GError **error);

#endif
