/* One implementation while it is timed: its workers, and what they have measured. */
#ifndef RB_TIMING_CONTENDER_H
#define RB_TIMING_CONTENDER_H

#include "oracle/tolerance.h"
#include "pool/session.h"
#include "timing/schedule.h"

/* What is collected, as doubles. */
enum rb_series {
    RB_SERIES_ROUND,  /* Each round's median, [launch][round]. */
    RB_SERIES_SHARED, /* The calls of the shared round, [launch][call]. */
    RB_SERIES_CALL,
    RB_SERIES_FORWARD,
    RB_SERIES_BACKWARD,
    RB_SERIES_TRANSFER,
    RB_SERIES_MEAN, /* From here on, one per launch. */
    RB_SERIES_SETUP,
    RB_SERIES_LOAD,
    RB_SERIES_OPEN,
    RB_SERIES_PLAN,
    RB_SERIES_WEIGHTS,
    RB_SERIES_FIRST_CALL,
    RB_SERIES_MEASURED_BYTES,
    RB_SERIES_COUNT,
};

/* What all contenders work on. */
struct rb_workload {
    struct rb_problem problem;
    rb_dataset *data;
    /* The same weights with other inputs, or NULL. An answer that was merely kept fails on it. */
    rb_dataset *other_data;
    const struct rb_tolerances *tolerances; /* NULL verifies nothing. */
};

struct rb_contender {
    rb_session *sessions; /* One for each instance. */
    size_t instances;
    struct rb_failure failure; /* Once it has a cause, the contender is out. */

    GArray *series[RB_SERIES_COUNT];
    size_t calls_before_launch, shared_before_launch;
    struct rb_round_totals totals;     /* Of all rounds. */
    size_t rounds, overstaffed_rounds; /* The latter had more busy threads than CPUs. */
    struct rb_report report;
};

/* Takes over the sessions. */
struct rb_contender rb_contender_new(rb_session *sessions, size_t instances);
void rb_contender_clear(struct rb_contender *contender);

static inline bool rb_contender_is_in(const struct rb_contender *contender) {
    return contender->failure.cause == RB_CAUSE_NONE;
}

/* Passes `succeeded` on. If it is false, the session's failure puts the contender out. */
bool rb_contender_expect(struct rb_contender *contender, const rb_session *session, bool succeeded);

/* In this launch, by itself. */
bool rb_contender_has_had_round(const struct rb_contender *contender);
/* That round's median. */
double rb_contender_last_round(const struct rb_contender *contender);
/* In this launch, and one that counts. */
bool rb_contender_has_had_shared_round(const struct rb_contender *contender);

/* The steps of a launch. Each leaves the workers stopped, or after a failure ended. */

/* Starts the workers, and times all up to the first call, which is verified. */
void rb_contender_set_up(struct rb_contender *contender, const struct rb_workload *workload,
                         rb_dataset *data);
/* `lengths_seed` is a round's: new lengths may cost far more than the call itself. */
struct rb_try_out rb_contender_try_out(struct rb_contender *contender, uint64_t lengths_seed);
void rb_contender_time(struct rb_contender *contender, const struct rb_round *round);
/* An untimed call on inputs whose answer is known. */
void rb_contender_verify(struct rb_contender *contender, const struct rb_workload *workload,
                         rb_dataset *data);
/* Takes the memory figures, and ends the workers. */
void rb_contender_finish(struct rb_contender *contender);

/* Moves all that `other` has measured since the last time, and its failure, behind its own. */
void rb_contender_take_over(struct rb_contender *contender, struct rb_contender *other);

#endif
