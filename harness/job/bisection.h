/* The bisect command: halves the commits from the anchor, GOOD, to BAD. */
#ifndef RB_JOB_BISECTION_H
#define RB_JOB_BISECTION_H

#include "job/steps.h"

/* It starts the recorder, and records the commits that it has visited once it is done. */
bool rb_bisect(const rb_stepper *stepper, const char *bad, rb_recorder *recorder, GError **error);

#endif
