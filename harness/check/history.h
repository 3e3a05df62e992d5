/* Checks of what a context carries from one call to the next. */
#ifndef RB_CHECK_HISTORY_H
#define RB_CHECK_HISTORY_H

#include "check/trial.h"

bool rb_check_repeat(struct rb_trial *trial);
bool rb_check_weights(struct rb_trial *trial);
bool rb_check_alternate(struct rb_trial *trial);
bool rb_check_passes(struct rb_trial *trial);

#endif
