/* A large batch repeats a few distinct rows, so that the oracle has to compute only those. */
#ifndef RB_DATA_ROWS_H
#define RB_DATA_ROWS_H

#include "base/rng.h"
#include "data/dataset.h"

/* How many distinct rows a batch of equal lengths gets. */
size_t rb_distinct_rows(const struct rb_problem *problem, bool exhaustive);

/* Fewer distinct rows, for a variation of a case's data. The case's own data has tested every
 * row. */
size_t rb_few_distinct_rows(const struct rb_problem *problem);

/* Sets rows, row_of, gradient_scale, copies, lengths and tokens for about `wanted` distinct rows.
 * Rows of different lengths are always distinct, and the batch's row 0 is distinct row 0. */
void rb_choose_rows(rb_dataset *data, const int32_t *batch_lengths, size_t wanted,
                    struct rb_rng *rng);

#endif
