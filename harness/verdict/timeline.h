/* The commits of one bisection, or of one history however often it was extended. */
#ifndef RB_VERDICT_TIMELINE_H
#define RB_VERDICT_TIMELINE_H

#include "store/results.h"

/* It borrows the records. */
typedef struct rb_timeline {
    const struct rb_run_record *run; /* The latest of its runs. */
    bool is_bisection;
    struct rb_revision anchor;
    GPtrArray *commits; /* By position. Those of a branch that was rewritten since are left out. */
} rb_timeline;

/* rb_timeline *, in the order in which they were begun. Free the array. */
GPtrArray *rb_timelines_of(const rb_results *results);

/* The run's anchor commit. Empty unless it is a run of bisect or history. */
struct rb_revision rb_anchor_of(const struct rb_run_record *run);

static inline const struct rb_commit_record *rb_commit_at(const rb_timeline *timeline,
                                                          size_t index) {
    return timeline->commits->pdata[index];
}

/* Interned; equal for comparisons of one case on one thread count. */
const char *rb_case_key(const struct rb_comparison_record *comparison);

/* The comparison of the same case in the array, which may be NULL. NULL if there is none. */
const struct rb_comparison_record *rb_same_case_in(const GArray *comparisons,
                                                   const struct rb_comparison_record *comparison);

/* Whether the verdict is red through the candidate's fault. A case that is new and wrong counts. */
static inline bool rb_candidate_is_worse(const struct rb_comparison_record *comparison) {
    return rb_verdict_is_red(comparison->verdict) && comparison->accepted == NULL &&
           !rb_outcome_is_wrong(comparison->baseline.status);
}

/* Pointers to the comparisons in which the candidate is worse, worst first. Free the array. */
GPtrArray *rb_worse_cases(const GArray *comparisons);

#endif
