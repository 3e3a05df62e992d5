/* The bisect command: halves the commits from the anchor, GOOD, to BAD. */
#ifndef RB_JOB_BISECTION_H
#define RB_JOB_BISECTION_H

#include "job/steps.h"

/* It starts the recorder, and records each commit as it goes. Steps that the recorder's results
 * hold already are not taken again. */
bool rb_bisect(const rb_stepper *stepper, const char *bad, rb_recorder *recorder, GError **error);

#endif
