/* How long the comparison of a case may go on without a verdict. */
#ifndef RB_JOB_BUDGET_H
#define RB_JOB_BUDGET_H

#include "job/job.h"

struct rb_budget {
    double given_s;       /* By --budget; or 0. */
    size_t most_launches; /* In its place; or 0. */
    double spare_s;       /* What the job's cases may still take, together, past the default. */
};

struct rb_budget rb_budget_for(const rb_job *job, uint64_t comparisons);

/* A suspect case's estimate is over its threshold. */
bool rb_budget_is_spent(const struct rb_budget *budget, bool is_suspect, size_t launches,
                        double seconds);

/* Whatever the time. */
bool rb_budget_ends_at(const struct rb_budget *budget, size_t launches);

/* Once a case has ended, after that long. */
void rb_budget_charge(struct rb_budget *budget, double seconds);

#endif
