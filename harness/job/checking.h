/* Decides which implementations get a case, before anything is allocated, and checks it on
 * those. */
#ifndef RB_JOB_CHECKING_H
#define RB_JOB_CHECKING_H

#include "job/job.h"

/* An estimate in bytes, for the harness and the workers together. */
uint64_t rb_memory_needed(const rb_job *job, const struct rb_case *c);

/* A job goes on without the cases that do not fit in its memory, but not without all of them. */
bool rb_some_case_fits(const rb_job *job, GError **error);

/* Marks results, one for each plugin, as unsupported or skipped. The others keep RB_PASS. */
void rb_admit(const rb_job *job, rb_checker *checker, const struct rb_case *c,
              struct rb_result_record *results);

/* A struct rb_result_record for each plugin, or NULL if the harness failed. */
GArray *rb_check_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                      uint32_t threads, GError **error);

#endif
