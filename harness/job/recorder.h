/* Where a job's records go, and what an earlier attempt has already done. */
#ifndef RB_JOB_RECORDER_H
#define RB_JOB_RECORDER_H

#include "job/job.h"

typedef struct rb_recorder {
    rb_results *results;
    rb_writer *writer; /* NULL without a file. */
    GHashTable *done;  /* By the earlier attempt. It does not change once the recorder is open. */
} rb_recorder;

/* A run record with what any command can say of itself. */
struct rb_run_record rb_new_run_record(const char *verb, const char *command);

/* Reads what is being resumed and adds the run record, which it takes over. */
bool rb_recorder_open(rb_recorder *recorder, const char *path, enum rb_open_mode mode,
                      struct rb_run_record *run, GError **error);
void rb_recorder_clear(rb_recorder *recorder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_recorder, rb_recorder_clear)

/* With `impl` NULL, asks for the case's comparison. */
bool rb_recorder_has(const rb_recorder *recorder, const char *case_id, const char *file,
                     uint32_t threads, const char *impl);

/* Whether it has all that the job records of the case on that many threads. */
bool rb_recorder_has_case(const rb_recorder *recorder, const rb_job *job, const struct rb_case *c,
                          uint32_t threads);

/* Both take over the record's arrays and leave it empty. */
bool rb_recorder_add_result(rb_recorder *recorder, struct rb_result_record *result, GError **error);
bool rb_recorder_add_comparison(rb_recorder *recorder, struct rb_comparison_record *comparison,
                                GError **error);

#endif
