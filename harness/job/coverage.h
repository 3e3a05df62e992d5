/* Tells stderr what a job did and did not try on each plugin. */
#ifndef RB_JOB_COVERAGE_H
#define RB_JOB_COVERAGE_H

#include "job/job.h"

/* Of what a plugin claims and the cases asked for, but was never run. */
void rb_warn_of_untested_features(const rb_job *job, const rb_results *results);

/* The features and checks that were tried, and the features that each plugin lacks. */
void rb_print_coverage(const rb_job *job, const rb_results *results);

#endif
