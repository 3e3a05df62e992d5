/* A sweep of cases over implementations: what check, run, compare and gate have in common. */
#ifndef RB_JOB_JOB_H
#define RB_JOB_JOB_H

#include "analyze/stored.h"
#include "check/checker.h"
#include "input/cases.h"

enum rb_task { RB_TASK_CHECK, RB_TASK_RUN, RB_TASK_COMPARE };

typedef struct rb_job {
    enum rb_task task;
    const char *verb, *command;
    GArray *cases;   /* struct rb_case, of all shards. */
    GArray *plugins; /* struct rb_plugin; to compare, the baseline and then the candidate. */
    GArray *threads; /* uint32_t */
    struct rb_shard shard;
    struct rb_check_settings checks;
    struct rb_gate_settings gate;
    bool force;    /* Run implementations that look too slow. */
    double budget; /* Seconds of timing for each case; 0 for the default. */
    const char *out;
    enum rb_open_mode out_mode; /* Appending resumes. */
} rb_job;

void rb_job_clear(rb_job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_job, rb_job_clear)

/* Gives the job's records, those of an earlier attempt included. */
rb_results *rb_job_run(rb_job *job, GError **error);

#endif
