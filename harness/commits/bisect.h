/* The bisect command: halves the commits from the anchor, GOOD, to BAD. */
#ifndef RB_COMMITS_BISECT_H
#define RB_COMMITS_BISECT_H

#include "commits/steps.h"

/* It starts the recorder, and records each commit as it goes. Steps that the recorder's results
 * hold already are not taken again. */
bool rb_bisect(const rb_stepper *stepper, const char *bad, rb_recorder *recorder, GError **error);

#endif
