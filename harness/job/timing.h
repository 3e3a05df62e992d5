/* Times a case on the implementations that passed its checks. */
#ifndef RB_JOB_TIMING_H
#define RB_JOB_TIMING_H

#include "job/job.h"
#include "timing/measurement.h"

/* `results` has one entry for each plugin. With `comparison`, whose thresholds and family are set,
 * sampling ends as soon as it has a verdict, or has spent its budget. */
bool rb_time_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                  struct rb_result_record *results, struct rb_comparison_record *comparison,
                  GError **error);

/* Only a --budget that has no room for them shortens the long runs. */
double rb_long_run_seconds(double budget, size_t implementations);

/* The conditions under which the job times the case. */
struct rb_conditions rb_conditions_for(const rb_job *job, const struct rb_case *c,
                                       uint32_t threads);

#endif
