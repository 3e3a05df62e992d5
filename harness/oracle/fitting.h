/* Turns drawn fp32 values into those that a narrower type holds exactly. */
#ifndef RB_ORACLE_FITTING_H
#define RB_ORACLE_FITTING_H

#include "oracle/dataset.h"

/* With int8, this first chooses the quantisation parameters. */
void rb_fit_parameters(rb_dataset *data, const struct rb_recipe *recipe);
void rb_fit_inputs(const rb_dataset *data);

/* For bf16 or f16; other types leave them as they are. Too large a value becomes the largest. */
void rb_round_values(enum rb_dtype dtype, float *values, size_t count);

#endif
