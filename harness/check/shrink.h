/* Finds a smaller case that fails in the same way. */
#ifndef RB_CHECK_SHRINK_H
#define RB_CHECK_SHRINK_H

#include "check/runner.h"

/* The checks that have to run to reproduce the finding. */
rb_check_set rb_checks_behind(const struct rb_finding *finding);

/* Looks for the smallest case on which the trial's finding recurs in a fresh worker. False if it
 * does not even recur on the case's own shape. */
bool rb_shrink(const struct rb_trial *failed, const struct rb_finding *finding,
               struct rb_case *smallest);

#endif
