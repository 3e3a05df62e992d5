/* Times implementations against each other. A pilot run fixes a plan. A launch then starts a fresh
 * worker for each implementation, and the workers take turns at short rounds of calls, on the same
 * data and CPUs, while the others are stopped. A long run does the same for about a second of calls
 * each, to show stalls, ageing and memory. */
#ifndef RB_TIMING_MEASUREMENT_H
#define RB_TIMING_MEASUREMENT_H

#include "base/rng.h"
#include "timing/plan.h"
#include "timing/settings.h"
#include "timing/timed_impl.h"

struct rb_conditions {
    uint32_t threads;
    struct rb_timing_settings settings;
    bool varying_lengths;
    bool compares; /* There are two implementations, whose ratio is wanted. */
    bool counts;   /* The pilot run reads the hardware counters. */
    double long_run_s;
    struct rb_guards guards;
    double timeout;
};

typedef struct rb_measurement {
    struct rb_workload workload;
    struct rb_conditions conditions;
    GPtrArray *arenas;   /* One for each instance. */
    size_t *cpus;        /* [instance][thread] */
    GArray *timed_impls; /* struct rb_timed_impl */

    size_t long_runs;
    bool has_started;        /* Workers have run, so the tensors lie in their NUMA node. */
    GArray *calibration_s;   /* One for each round. */
    size_t contended_rounds; /* Rounds in which other processes wanted the same CPUs. */
    struct rb_rng order;
} rb_measurement;

rb_measurement rb_measurement_new(struct rb_workload workload, struct rb_conditions conditions);
void rb_measurement_add(rb_measurement *measurement, const struct rb_plugin *plugin);
void rb_measurement_clear(rb_measurement *measurement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_measurement, rb_measurement_clear)

/* Each is false only if the harness failed. The pilot comes first. */
bool rb_measurement_pilot(rb_measurement *measurement, GError **error);
bool rb_measurement_launch(rb_measurement *measurement, GError **error);
bool rb_measurement_long_run(rb_measurement *measurement, GError **error);

/* The three parts of rb_measurement_launch, for callers that do something between them. Each leaves
 * all workers stopped. */
void rb_start_workers(rb_measurement *measurement, bool small_pages);
void rb_launch_time(rb_measurement *measurement);
bool rb_launch_finish(rb_measurement *measurement, GError **error);

static inline struct rb_timed_impl *rb_timed_impl_at(const rb_measurement *measurement,
                                                     size_t index) {
    return &g_array_index(measurement->timed_impls, struct rb_timed_impl, index);
}

size_t rb_count_active_impls(const rb_measurement *measurement);

#endif
