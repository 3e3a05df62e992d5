/* Takes a job's cases in order: admits, checks, times and records each. */
#ifndef RB_JOB_RUN_H
#define RB_JOB_RUN_H

#include "job/job.h"

/* Leaves the job with its own shard. Gives its records, those of earlier attempts included. */
rb_results *rb_job_run(rb_job *job, GError **error);

#endif
