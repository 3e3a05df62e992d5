/* One implementation while it is timed: its workers, and what they have measured. */
#ifndef RB_TIMING_TIMED_IMPL_H
#define RB_TIMING_TIMED_IMPL_H

#include "host/session.h"
#include "judge/tolerance.h"
#include "timing/long_runs.h"
#include "timing/plan.h"

/* What is collected, as doubles. */
enum rb_series {
    RB_SERIES_ROUND, /* Each round's median, [launch][round]. */
    RB_SERIES_CALL,
    RB_SERIES_FORWARD,
    RB_SERIES_BACKWARD,
    RB_SERIES_TRANSFER,
    RB_SERIES_SETUP, /* From here on, one per launch. */
    RB_SERIES_LOAD,
    RB_SERIES_OPEN,
    RB_SERIES_PLAN,
    RB_SERIES_WEIGHTS,
    RB_SERIES_FIRST_CALL,
    RB_SERIES_COUNT,
};

/* What all implementations work on. */
struct rb_workload {
    struct rb_problem problem;
    rb_dataset *data;
    /* The same weights with other inputs, or NULL. An answer that was merely kept fails on it. */
    rb_dataset *other_data;
    const struct rb_tolerances *tolerances; /* NULL verifies nothing. */
};

struct rb_timed_impl {
    rb_session *sessions; /* One for each instance. */
    size_t instances;
    struct rb_failure failure; /* Once it has a cause, this implementation is timed no further. */

    struct rb_plan plan;

    double first_warm_up_s; /* Of the launch that is under way. */
    GArray *series[RB_SERIES_COUNT];
    struct rb_round_totals totals;        /* Of all rounds. */
    size_t rounds, oversubscribed_rounds; /* The latter had more busy threads than CPUs. */

    struct rb_long_runs long_runs;
    GArray *long_calls_s; /* Of the long run that is under way. */
    uint64_t long_allocations;

    struct rb_counters counters;
    struct rb_report report;
    struct rb_usage usage; /* Of the first long run, with pages as counted without huge ones. */
};

/* Takes over the sessions. */
struct rb_timed_impl rb_timed_impl_new(rb_session *sessions, size_t instances);
void rb_timed_impl_clear(struct rb_timed_impl *timed_impl);

static inline bool rb_timed_impl_is_active(const struct rb_timed_impl *timed_impl) {
    return timed_impl->failure.cause == RB_CAUSE_NONE;
}

/* Each of these leaves the workers stopped, or after a failure ended. */

/* An untimed call on inputs whose answer is known. It starts the workers if need be. */
void rb_timed_impl_verify(struct rb_timed_impl *timed_impl, const struct rb_workload *workload,
                          rb_dataset *data);

/* Makes a round's calls for the pilot run, and records nothing. All 0 after a failure. */
struct rb_pilot rb_timed_impl_dry_run(struct rb_timed_impl *timed_impl,
                                      const struct rb_round *round);
/* Times one of a launch's rounds, in all instances at once. The second round records the set-up. */
void rb_timed_impl_time(struct rb_timed_impl *timed_impl, const struct rb_round *round);
/* Times the next part of a long run. */
void rb_timed_impl_run_long(struct rb_timed_impl *timed_impl, const struct rb_round *round);

/* Reads the hardware counters over some more calls, of about that many seconds each. */
void rb_timed_impl_count(struct rb_timed_impl *timed_impl, double call_s);

/* What the first worker holds, and its report. */
struct rb_usage rb_timed_impl_measure(struct rb_timed_impl *timed_impl);
void rb_timed_impl_end_workers(struct rb_timed_impl *timed_impl);

#endif
