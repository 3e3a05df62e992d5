/* The check of RB_FEATURE_NONFINITE. */
#ifndef RB_CHECK_NONFINITE_H
#define RB_CHECK_NONFINITE_H

#include "check/trial.h"

bool rb_check_nonfinite(struct rb_trial *trial);

#endif
