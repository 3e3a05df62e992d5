/* Decides, before anything is allocated, which implementations get a case at all. */
#ifndef RB_JOB_ADMISSION_H
#define RB_JOB_ADMISSION_H

#include "job/job.h"

/* An estimate in bytes, for the harness and the workers together. */
uint64_t rb_memory_needed(const rb_job *job, const struct rb_case *c);

/* Why the case does not fit in the job's memory, or NULL if it does. */
const char *rb_memory_refusal(const rb_job *job, const struct rb_case *c);

/* Marks results, one for each plugin, as unsupported or skipped. The others keep RB_PASS. */
void rb_admit(const rb_job *job, rb_checker *checker, const struct rb_case *c,
              struct rb_result_record *results);

#endif
