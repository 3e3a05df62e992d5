/* What long runs show of one implementation. Each is the calls of one fresh process, in order. */
#ifndef RB_TIMING_LONG_RUNS_H
#define RB_TIMING_LONG_RUNS_H

#include "store/records.h"

/* Its arrays hold doubles. */
struct rb_long_runs {
    GArray *means, *medians, *slowest, *ageing, *allocations; /* One for each run. */
    /* For each call, its least time in any run, over that run's median. A kernel's own stall comes
     * at the same call in every process, and stays. The machine's come anywhere, and vanish. */
    GArray *least;
};

struct rb_long_runs rb_long_runs_new(void);
void rb_long_runs_clear(struct rb_long_runs *runs);

/* `calls_s` has at least one time, and `allocations` is the total of those calls. */
void rb_long_runs_add(struct rb_long_runs *runs, const GArray *calls_s, uint64_t allocations);

/* `calls_before` is the number that a process makes before those that were added. */
struct rb_long_run_record rb_long_runs_record(const struct rb_long_runs *runs,
                                              uint32_t calls_before);

#endif
