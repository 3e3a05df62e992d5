/* The check of thread counts. */
#ifndef RB_CHECK_THREADS_H
#define RB_CHECK_THREADS_H

#include "check/trial.h"

bool rb_check_threads(struct rb_trial *trial);

#endif
