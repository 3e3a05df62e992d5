/* The check of a context that is planned again. */
#ifndef RB_CHECK_SHAPES_H
#define RB_CHECK_SHAPES_H

#include "check/trial.h"

bool rb_check_shapes(struct rb_trial *trial);

#endif
