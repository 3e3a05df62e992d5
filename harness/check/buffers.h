/* Checks of where tensors lie, and of what outputs hold before a call. */
#ifndef RB_CHECK_BUFFERS_H
#define RB_CHECK_BUFFERS_H

#include "check/trial.h"

bool rb_check_outputs(struct rb_trial *trial);
bool rb_check_in_place(struct rb_trial *trial);
bool rb_check_accumulate(struct rb_trial *trial);
bool rb_check_layouts(struct rb_trial *trial);
bool rb_check_alignment(struct rb_trial *trial);
bool rb_check_bounds(struct rb_trial *trial);

#endif
