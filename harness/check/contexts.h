/* The check of RB_FEATURE_CONCURRENT. */
#ifndef RB_CHECK_CONTEXTS_H
#define RB_CHECK_CONTEXTS_H

#include "check/trial.h"

bool rb_check_contexts(struct rb_trial *trial);

#endif
