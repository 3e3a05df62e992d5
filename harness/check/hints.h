/* Tells a user which setting would explain a kernel's errors. */
#ifndef RB_CHECK_HINTS_H
#define RB_CHECK_HINTS_H

#include "check/trial.h"

/* After wrong values: adds to the message the --math that would pass them, if there is one. */
void rb_suggest_math(struct rb_trial *trial);

#endif
