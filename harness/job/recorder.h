/* Records a command: the record that opens it, and each later one, in memory and in the result
 * file. */
#ifndef RB_JOB_RECORDER_H
#define RB_JOB_RECORDER_H

#include "job/job.h"
#include "store/results.h"

typedef struct rb_recorder {
    rb_results *results; /* The caller provides it, with any records that are being resumed. */
    rb_writer *writer;   /* NULL without a file. */
} rb_recorder;

/* Opens the file, unless `path` is NULL, and records the run. */
bool rb_recorder_start(rb_recorder *recorder, const char *path, enum rb_open_mode mode,
                       struct rb_run_record *run, GError **error);
void rb_recorder_clear(rb_recorder *recorder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_recorder, rb_recorder_clear)

/* Like rb_recorder_start, these take over the record's arrays and leave it empty. */
bool rb_recorder_add_result(rb_recorder *recorder, struct rb_result_record *result, GError **error);
bool rb_recorder_add_comparison(rb_recorder *recorder, struct rb_comparison_record *comparison,
                                GError **error);
bool rb_recorder_add_commit(rb_recorder *recorder, struct rb_commit_record *commit, GError **error);

/* The record that opens a run, with the fields that every command has. */
struct rb_run_record rb_new_run_record(const rb_job *job);

/* The same with the sweep and the job's shard of it. The job must still have the cases of all
 * shards. The implementations have no code yet: see rb_update_code. */
struct rb_run_record rb_describe_sweep(const rb_job *job);

#endif
