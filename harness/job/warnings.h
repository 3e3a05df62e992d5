/* What stderr hears about the conditions that a job runs in. */
#ifndef RB_JOB_WARNINGS_H
#define RB_JOB_WARNINGS_H

#include "job/job.h"

void rb_warn_of_too_many_threads(const rb_job *job);

/* Each distinct one once. */
void rb_print_stored_warnings(const rb_results *results);

#endif
