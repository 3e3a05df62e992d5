/* Times implementations by turns. A launch starts a fresh worker for each; they then run short
 * rounds in random order on the same data and CPUs, all but one stopped. Every round's outputs are
 * verified. */
#ifndef RB_RUN_RACE_H
#define RB_RUN_RACE_H

#include "base/rng.h"
#include "run/session.h"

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
    struct rb_trouble trouble; /* Once it has a cause, the contender is out. */
    GArray *series[RB_SERIES_COUNT];
    struct rb_report report;
    double rough_call_s;
};

typedef struct rb_race {
    rb_stage *stage;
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
} rb_race;

/* The fields down to `timeout` are the caller's to set first. */
void rb_race_begin(rb_race *race);
void rb_race_enter(rb_race *race, const struct rb_plugin *plugin);
void rb_race_clear(rb_race *race);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_race, rb_race_clear)

/* False only if the harness failed. */
bool rb_race_launch(rb_race *race, GError **error);

static inline struct rb_contender *rb_contender_at(const rb_race *race, size_t index) {
    return &g_array_index(race->contenders, struct rb_contender, index);
}

/* The contenders that are not out. */
size_t rb_race_runners(const rb_race *race);

#endif
