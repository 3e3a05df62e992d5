/* Adds to a failure's message what went wrong: a usual slip, where the errors lie, and whether
 * earlier calls mattered. All of it costs only after a failure. */
#ifndef RB_CHECK_DIAGNOSIS_H
#define RB_CHECK_DIAGNOSIS_H

#include "check/trial.h"

/* Free it with g_free. */
struct rb_diagnosis *rb_diagnosis_new(void);

/* While the wrong values are still in the arena: adds to the trial's failure where they lie or, for
 * the case's own values, the slip that gives them. */
void rb_diagnose(struct rb_trial *trial, enum rb_check_id running);

/* Call this after rb_diagnose, with a copy of the trial as it failed. It repeats a failed variation
 * in a new worker, and adds what that shows to `failure`. True if the variation was another case
 * that fails by itself: `failure` and `c` are then that case's. */
bool rb_repeat_afresh(struct rb_trial trial, enum rb_check_id running, struct rb_failure *failure,
                      struct rb_case *c);

#endif
