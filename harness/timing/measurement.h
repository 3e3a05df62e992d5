/* Times implementations by turns. A launch starts fresh workers for each; they then run short
 * rounds in random order on the same data and CPUs, all but one implementation stopped. */
#ifndef RB_TIMING_MEASUREMENT_H
#define RB_TIMING_MEASUREMENT_H

#include "base/rng.h"
#include "timing/contender.h"
#include "timing/schedule.h"
#include "timing/settings.h"
#include "timing/sharing.h"

struct rb_conditions {
    uint32_t threads;
    struct rb_timing_settings settings;
    bool varying_lengths;
    bool compares; /* Two implementations. */
    struct rb_guards guards;
    double timeout;
};

enum rb_launch_length { RB_USUAL_LAUNCH, RB_BRIEF_LAUNCH, RB_LONG_LAUNCH };

typedef struct rb_measurement {
    struct rb_workload workload;
    struct rb_conditions conditions;
    GPtrArray *arenas;  /* One for each instance. */
    size_t *cpus;       /* [instance][thread] */
    GArray *contenders; /* struct rb_contender */

    enum rb_launch_length next_length;
    enum rb_pace next_pace;
    bool is_still_open; /* A look at the verdict has asked for more launches. */

    size_t launches;
    struct rb_schedule schedule;
    struct rb_pace_history paces[RB_PACE_COUNT];
    GArray *calibration_s; /* One for each round. */
    size_t crowded_rounds; /* Those in which other processes wanted the same CPUs. */
    struct rb_rng order;
} rb_measurement;

rb_measurement rb_measurement_new(struct rb_workload workload, struct rb_conditions conditions);
void rb_measurement_enter(rb_measurement *measurement, const struct rb_plugin *plugin);
void rb_measurement_clear(rb_measurement *measurement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_measurement, rb_measurement_clear)

/* False only if the harness failed. */
bool rb_measurement_launch(rb_measurement *measurement, GError **error);

/* The same in steps, between which all workers are stopped. */
void rb_launch_begin(rb_measurement *measurement); /* Chooses `cpus`, then takes the next two. */
void rb_launch_set_up(rb_measurement *measurement);
void rb_launch_settle(rb_measurement *measurement); /* The schedule, in the first launch. */
void rb_launch_time(rb_measurement *measurement);
void rb_launch_finish(rb_measurement *measurement);

/* All that follow `rb_launch_settle`, in order. */
struct rb_launch_step {
    void (*take)(rb_measurement *measurement);
    bool needs_whole_machine;
};
extern const struct rb_launch_step rb_launch_steps[];
extern const size_t rb_launch_step_count;

/* False if the harness failed in one of them. */
bool rb_measurement_is_sound(const rb_measurement *measurement, GError **error);

/* Whether the next launch may have these in the place of `cpus`: it must stay near its memory. */
bool rb_measurement_may_move_to(const rb_measurement *measurement, const size_t *cpus);

static inline struct rb_contender *rb_contender_at(const rb_measurement *measurement,
                                                   size_t index) {
    return &g_array_index(measurement->contenders, struct rb_contender, index);
}

size_t rb_contenders_in(const rb_measurement *measurement);

/* Whether the samples to compare are RB_SERIES_SHARED. That takes both sides. */
bool rb_measurement_shares_rounds(const rb_measurement *measurement);

#endif
