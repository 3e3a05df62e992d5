/* Whatever loosened or narrowed the verdict on some records. */
#ifndef RB_VERDICT_CAVEATS_H
#define RB_VERDICT_CAVEATS_H

#include "store/records.h"

/* Both are lists with "; " between, or NULL. Gives those of either, each once. Interned. */
const char *rb_merged_caveats(const char *first, const char *second);

/* The list of caveats on these results and comparisons, which are arrays of pointers. */
const char *rb_caveats_on(const GPtrArray *results, const GPtrArray *comparisons);

/* The caveats of the run's flags and of its implementations' declarations. */
const char *rb_caveats_of_run(const struct rb_run_record *run);

#endif
