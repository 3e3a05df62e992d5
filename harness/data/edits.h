/* Scales drawn tensors by powers of two, or puts zeros into them. */
#ifndef RB_DATA_EDITS_H
#define RB_DATA_EDITS_H

#include "data/dataset.h"

rb_role_set rb_roles_of_kind(enum rb_kind kind);
/* The parameters that are matrices. */
rb_role_set rb_weight_roles(void);

/* Applies the edit to one slot's inputs, if it concerns them. */
void rb_edit_tensor(const rb_dataset *data, size_t slot, struct rb_edit edit, uint64_t seed);

#endif
