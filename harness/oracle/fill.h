#ifndef RB_ORACLE_FILL_H
#define RB_ORACLE_FILL_H

#include "oracle/dataset.h"

/* Draws every input, and every parameter that is not borrowed. Parameters do not depend on seq or
 * batch. */
void rb_fill_inputs(rb_dataset *data, const struct rb_recipe *recipe);

#endif
