/* Results in rows: one for each case and thread count, across the implementations. */
#ifndef RB_ANALYZE_ROWS_H
#define RB_ANALYZE_ROWS_H

#include "analyze/labels.h"

/* The results by case and thread count, less the groups in which none is `wanted`. */
GPtrArray *rb_rows_of(const GPtrArray *results, bool wanted(const struct rb_result_record *));

/* A struct rb_label for the first result of each group, not yet told apart. */
GArray *rb_labels_of(const GPtrArray *groups);

/* The last of the results from the implementation of `impl`, a timed one if any is; or NULL. */
const struct rb_result_record *rb_result_from(const GPtrArray *results,
                                              const struct rb_result_record *impl);

#endif
