/* Decides, before anything is allocated, which implementations get a case at all. */
#ifndef RB_JOB_ADMISSION_H
#define RB_JOB_ADMISSION_H

#include "job/job.h"

/* Why the case does not fit in that much memory, or NULL if it does. */
const char *rb_memory_refusal(const rb_job *job, const struct rb_case *c, uint64_t available);

/* Marks results, one for each plugin, as unsupported or skipped. The others keep RB_PASS. */
void rb_admit(const rb_job *job, rb_checker *checker, const struct rb_case *c, uint64_t available,
              struct rb_result_record *results);

#endif
