/* Times implementations by turns. A launch starts a fresh worker for each; they then run short
 * rounds in random order on the same data and CPUs, all but one stopped. Every round's outputs are
 * verified. */
#ifndef RB_TIMING_MEASUREMENT_H
#define RB_TIMING_MEASUREMENT_H

#include "base/rng.h"
#include "oracle/tolerance.h"
#include "pool/session.h"

/* What is collected for each contender, as doubles. */
enum rb_series {
    RB_SERIES_ROUND, /* Each round's median, [launch][round]. */
    RB_SERIES_CALL,
    RB_SERIES_FORWARD,
    RB_SERIES_BACKWARD,
    RB_SERIES_OPEN, /* From here on, one per launch. */
    RB_SERIES_PLAN,
    RB_SERIES_WEIGHTS,
    RB_SERIES_FIRST_CALL,
    RB_SERIES_MEASURED_BYTES,
    RB_SERIES_COUNT,
};

struct rb_contender {
    rb_session session;
    struct rb_failure failure; /* Once it has a cause, the contender is out. */
    GArray *series[RB_SERIES_COUNT];
    struct rb_report report;
    double rough_call_s;
};

typedef struct rb_measurement {
    rb_arena *arena;
    rb_dataset *data;
    struct rb_problem problem;
    const struct rb_tolerances *tolerances;
    uint32_t threads;
    struct rb_guards guards;
    double timeout;

    GArray *contenders; /* struct rb_contender */
    size_t launches;
    uint32_t rounds;
    bool warm_up;
    GArray *calibration_s;
    size_t crowded_rounds; /* Those in which other processes wanted the same CPUs. */
    struct rb_rng order;
} rb_measurement;

/* The fields down to `timeout` are the caller's to set first. */
void rb_measurement_begin(rb_measurement *measurement);
void rb_measurement_enter(rb_measurement *measurement, const struct rb_plugin *plugin);
void rb_measurement_clear(rb_measurement *measurement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_measurement, rb_measurement_clear)

/* False only if the harness failed. */
bool rb_measurement_launch(rb_measurement *measurement, GError **error);

static inline struct rb_contender *rb_contender_at(const rb_measurement *measurement,
                                                   size_t index) {
    return &g_array_index(measurement->contenders, struct rb_contender, index);
}

/* The contenders that are not out. */
size_t rb_measurement_runners(const rb_measurement *measurement);

#endif
