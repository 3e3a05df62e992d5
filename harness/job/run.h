/* Takes a job's cases in order: admits, checks, times and records each. */
#ifndef RB_JOB_RUN_H
#define RB_JOB_RUN_H

#include "job/job.h"

/* Runs the job, and leaves it only its own shard's cases. Gives all records, earlier attempts'
 * too. */
rb_results *rb_job_run(rb_job *job, GError **error);

#endif
