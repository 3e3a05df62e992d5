/* Makes data sets: inputs, drawn or given, with the oracle's answers to them. */
#ifndef RB_ORACLE_GENERATE_H
#define RB_ORACLE_GENERATE_H

#include "oracle/dataset.h"

rb_dataset *rb_dataset_generate(const struct rb_case *c, const struct rb_recipe *recipe);

/* Takes over `inputs` and `expected`, which hold a tensor for each of the case's slots, or NULL.
 * An absent input is zeros, and the oracle gives the outputs that are not expected. */
rb_dataset *rb_dataset_adopt(const struct rb_case *c, float *const *inputs,
                             double *const *expected);

/* An upper estimate of the memory that making the case's data set takes. */
uint64_t rb_dataset_bytes(const struct rb_case *c, bool exhaustive);

#endif
