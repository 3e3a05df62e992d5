/* A sweep of cases over implementations: what check, run, compare and gate have in common. */
#ifndef RB_JOB_JOB_H
#define RB_JOB_JOB_H

#include "analyze/stored.h"
#include "check/checker.h"
#include "input/cases.h"
#include "timing/settings.h"

enum rb_task { RB_TASK_CHECK, RB_TASK_RUN, RB_TASK_COMPARE };

typedef struct rb_job {
    enum rb_task task;
    const char *verb, *command;
    GArray *cases;   /* struct rb_case, of all shards. */
    GArray *plugins; /* struct rb_plugin; to compare, the baseline and then the candidate. */
    GArray *threads; /* uint32_t */
    struct rb_shard shard;
    struct rb_check_settings checks;
    struct rb_timing_settings timing;
    struct rb_gate_settings gate;
    bool force;      /* Run implementations that look too slow. */
    uint32_t jobs;   /* Cases to check at once; 0 for the default. */
    uint64_t memory; /* The bytes available at the start; rb_job_run sets it. */
    const char *out;
    enum rb_open_mode out_mode; /* Appending resumes. */
} rb_job;

void rb_job_clear(rb_job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_job, rb_job_clear)

static inline const struct rb_case *rb_job_case(const rb_job *job, size_t index) {
    return &g_array_index(job->cases, struct rb_case, index);
}

static inline uint32_t rb_job_threads(const rb_job *job, size_t index) {
    return g_array_index(job->threads, uint32_t, index);
}

/* Gives the job's records, those of an earlier attempt included. */
rb_results *rb_job_run(rb_job *job, GError **error);

#endif
