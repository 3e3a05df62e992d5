/* Kinds of failure that a job treats differently. */
#ifndef RB_JOB_FAILURES_H
#define RB_JOB_FAILURES_H

#include "store/records.h"

/* Its worker died of a signal that other processes send, such as SIGKILL. */
bool rb_error_is_kill(const struct rb_error_record *error);

/* Nothing else went wrong. */
bool rb_was_killed(const struct rb_result_record *result);

/* Wrong, or for a comparison red, and not accepted. */
bool rb_result_is_fatal(const struct rb_result_record *result);
bool rb_comparison_is_fatal(const struct rb_comparison_record *comparison);

#endif
