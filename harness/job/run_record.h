/* The record that opens a command's results. */
#ifndef RB_JOB_RUN_RECORD_H
#define RB_JOB_RUN_RECORD_H

#include "job/job.h"

/* With what any command can say of itself. */
struct rb_run_record rb_new_run_record(const rb_job *job);

/* With the sweep and the job's shard of it. The job must still have the cases of all shards.
 * The implementations have no code yet: see rb_update_code. */
struct rb_run_record rb_describe_sweep(const rb_job *job);

#endif
