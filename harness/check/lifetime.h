/* The check of contexts that live long. */
#ifndef RB_CHECK_LIFETIME_H
#define RB_CHECK_LIFETIME_H

#include "check/trial.h"

bool rb_check_lifetime(struct rb_trial *trial);

#endif
