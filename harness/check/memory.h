/* Checks of leaks and of undeclared memory. */
#ifndef RB_CHECK_MEMORY_H
#define RB_CHECK_MEMORY_H

#include "check/trial.h"

bool rb_check_leaks(struct rb_trial *trial);
bool rb_check_memory(struct rb_trial *trial);

#endif
