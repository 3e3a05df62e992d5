/* Tells stderr what a job did and did not try on each plugin. */
#ifndef RB_JOB_COVERAGE_H
#define RB_JOB_COVERAGE_H

#include "job/job.h"

/* Warns of features that a plugin claims and the cases asked for, but that were never run. */
void rb_warn_of_untested_features(const rb_job *job, const rb_results *results);

/* How many cases each plugin ran. The details are the groups, features and checks that were tried,
 * and the features that it lacks. */
void rb_print_coverage(const rb_job *job, const rb_results *results, bool details);

/* For each plugin that took too little of the battery or the corners: what would give a verdict. */
void rb_suggest_fitted_battery(const rb_job *job, const rb_results *results);

#endif
