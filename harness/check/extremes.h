/* Checks with each tensor in turn far from its usual scale, or full of zeros. */
#ifndef RB_CHECK_EXTREMES_H
#define RB_CHECK_EXTREMES_H

#include "check/trial.h"

bool rb_check_scales(struct rb_trial *trial);
bool rb_check_zeros(struct rb_trial *trial);

#endif
