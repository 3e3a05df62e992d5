/* Turns what was measured into the fields of a result. */
#ifndef RB_JOB_TIMED_RECORD_H
#define RB_JOB_TIMED_RECORD_H

#include "store/records.h"
#include "timing/measurement.h"

/* Sets the result's timing fields, replacing those of an earlier interim analysis. */
void rb_record_timing(const rb_measurement *measurement, const struct rb_timed_impl *timed_impl,
                      struct rb_result_record *result);

/* Adds the warnings. Call it once, when the measurement is over. */
void rb_record_warnings(const rb_measurement *measurement, const struct rb_timed_impl *timed_impl,
                        struct rb_result_record *result);

#endif
