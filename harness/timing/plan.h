/* Turns what a pilot run has shown into the plan that every launch of a case follows. */
#ifndef RB_TIMING_PLAN_H
#define RB_TIMING_PLAN_H

#include "store/records.h"

#define RB_LONG_RUN_SECONDS 1.0

struct rb_plan_needs {
    bool compares; /* There are two implementations, whose ratio is wanted. */
    bool cold, varying_lengths;
    double long_run_s;
};

/* What the pilot run shows of one implementation. */
struct rb_pilot {
    double call_s; /* From one steady call to the next. */
    /* The calls that it takes to be steady again after the others' turns. */
    uint32_t settling_calls;
};

/* Derives that from the calls of one turn, and the seconds that lay between two calls. */
struct rb_pilot rb_pilot_of(const double *calls_s, size_t count, double between_s);

/* The plan of one of a case's implementations. `rounds` and `long_turns` are the same for all. */
struct rb_plan rb_plan_for(struct rb_pilot own, const struct rb_pilot *all, size_t count,
                           struct rb_plan_needs needs);

#endif
