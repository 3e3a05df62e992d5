/* Checks that vary the values in the tensors. */
#ifndef RB_CHECK_NUMBERS_H
#define RB_CHECK_NUMBERS_H

#include "check/trial.h"

bool rb_check_values(struct rb_trial *trial);
bool rb_check_saturation(struct rb_trial *trial);
bool rb_check_sparse(struct rb_trial *trial);
bool rb_check_padding(struct rb_trial *trial);

#endif
