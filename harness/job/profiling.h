/* Which of a job's cases are profiled, for how long, and what is recorded of it. */
#ifndef RB_JOB_PROFILING_H
#define RB_JOB_PROFILING_H

#include "job/recorder.h"

/* For --profile, once the case has been timed. The arguments are those of rb_time_case. */
bool rb_profile_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                     struct rb_result_record *results, struct rb_comparison_record *comparison,
                     GError **error);

/* Finds the causes of the worst few slow-downs that the recorder has, within some seconds. */
bool rb_explain_slow_cases(const rb_job *job, rb_recorder *recorder, GError **error);

#endif
