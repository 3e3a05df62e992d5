/* Draws the inputs and parameters of a case from its seed, as its `data` key asks. */
#ifndef RB_DATA_DRAW_H
#define RB_DATA_DRAW_H

#include "data/dataset.h"

/* Draws every input, and every parameter that is not borrowed. Parameters do not depend on seq or
 * batch. */
void rb_fill_inputs(rb_dataset *data, const struct rb_recipe *recipe);

/* Changes one slot's freshly drawn inputs as the case's `data` asks. */
void rb_apply_data_kind(const rb_dataset *data, size_t slot, const struct rb_recipe *recipe);

#endif
