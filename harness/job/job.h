/* A sweep of cases over implementations: what check, run, compare and gate have in common. */
#ifndef RB_JOB_JOB_H
#define RB_JOB_JOB_H

#include "check/checker.h"
#include "input/cases.h"
#include "job/known.h"
#include "store/records.h"
#include "timing/settings.h"
#include "verdict/stored.h"

enum rb_task { RB_TASK_CHECK, RB_TASK_RUN, RB_TASK_COMPARE };

typedef struct rb_job {
    enum rb_task task;
    const char *verb, *command;
    GArray *cases;   /* struct rb_case, of all shards until the job runs. */
    GArray *corners; /* Cases to check the candidate on before any timing; may be NULL. */
    GArray *plugins; /* struct rb_plugin; to compare, the baseline and then the candidate. */
    bool plugins_were_named;
    bool battery; /* Its cases are the battery, or one fitted to the user's. */
    /* Other code paths of the plugins, and in a gate its emulated candidates. They are only
     * checked. NULL if there are none. */
    GArray *variants;
    GArray *variant_corners; /* Their cases, if not `cases`; may be NULL. */
    GArray *threads;         /* uint32_t */
    struct rb_shard shard;
    struct rb_check_settings checks;
    struct rb_timing_settings timing;
    struct rb_gate_settings gate;
    rb_known *known; /* Accepted failures; may be NULL. */
    bool force;      /* Run implementations that look too slow. */
    bool fail_fast;
    bool regressions_fail;
    bool profiles;        /* Every case is profiled. */
    bool explains;        /* The worst slow-downs are profiled at the end. */
    uint32_t jobs;        /* Cases to check at once; 0 for the default. */
    uint64_t memory;      /* The bytes available when the job starts to run. */
    size_t most_launches; /* For a comparison without a budget; 0 goes on to a verdict. */
    bool is_step;         /* It is a step of bisect or history, which keep only its comparisons. */
    const char
        *build_warning; /* A warning to store with each of the candidate's results; or NULL. */
    const char *out;
    enum rb_open_mode out_mode; /* Appending resumes. */

    const char *defining_values; /* The flags that define results, as one interned text. */
    const char *caveats;         /* The flags that loosen or narrow its verdict; may be NULL. */
} rb_job;

void rb_job_clear(rb_job *job);

/* In the order of the run's records of them. It borrows what they hold; free it. */
GArray *rb_plugins_and_variants(const rb_job *job);

/* For the case on one thread count. Only its proportions matter. */
double rb_expected_seconds(const rb_job *job, const struct rb_case *c);

/* A gate and a step spend no time on hardware counters. With cold caches, the counts would include
 * the eviction. */
static inline bool rb_job_wants_counters(const rb_job *job) {
    return job->task != RB_TASK_CHECK && !job->regressions_fail && !job->is_step &&
           !job->timing.cold;
}

static inline const struct rb_case *rb_job_case(const rb_job *job, size_t index) {
    return &g_array_index(job->cases, struct rb_case, index);
}

static inline uint32_t rb_job_threads(const rb_job *job, size_t index) {
    return g_array_index(job->threads, uint32_t, index);
}

/* Kinds of failure that a job treats differently. */

/* Its worker died of a signal that other processes send, such as SIGKILL. */
bool rb_error_is_kill(const struct rb_error_record *error);

/* Whether the result is a crash whose only errors are such kills. */
bool rb_was_killed(const struct rb_result_record *result);

/* Wrong, or for a comparison red, and not accepted. */
bool rb_result_is_fatal(const struct rb_result_record *result);
bool rb_comparison_is_fatal(const struct rb_comparison_record *comparison);

#endif
