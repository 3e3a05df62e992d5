#ifndef RB_JOB_COVERAGE_H
#define RB_JOB_COVERAGE_H

#include "job/job.h"

/* Tells stderr of what a plugin claims and the cases asked for, but was never run. */
void rb_warn_of_untested_features(const rb_job *job, const rb_results *results);

#endif
