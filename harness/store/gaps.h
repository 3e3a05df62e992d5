/* What a set of records should hold and does not. */
#ifndef RB_STORE_GAPS_H
#define RB_STORE_GAPS_H

#include "store/results.h"

/* An interned sentence for each incomplete run, each sweep whose shards ran different builds and,
 * if asked, each with missing shards. `runs` are those of `results`. */
GPtrArray *rb_find_gaps(const rb_results *results, const GPtrArray *runs, bool missing_shards);

#endif
