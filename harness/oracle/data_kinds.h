/* The values of the `data` key that are made by changing normal data. */
#ifndef RB_ORACLE_DATA_KINDS_H
#define RB_ORACLE_DATA_KINDS_H

#include "oracle/dataset.h"

/* Changes one slot's freshly drawn inputs as the case's `data` asks. */
void rb_apply_data_kind(const rb_dataset *data, size_t slot, const struct rb_recipe *recipe);

#endif
