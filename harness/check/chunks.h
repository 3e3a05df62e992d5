/* The check of streaming. */
#ifndef RB_CHECK_CHUNKS_H
#define RB_CHECK_CHUNKS_H

#include "check/trial.h"

bool rb_check_chunks(struct rb_trial *trial);

#endif
