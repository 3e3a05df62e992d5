/* What only a kernel that rounds can get wrong, and the limits of ordinary data would let pass. */
#ifndef RB_CHECK_ROUNDING_H
#define RB_CHECK_ROUNDING_H

#include "check/trial.h"

bool rb_check_rounding(struct rb_trial *trial);

/* Adds to the message of a wrong fp32 forward pass the --math that would explain it, if any does.
 */
void rb_suggest_math(struct rb_trial *trial);

#endif
