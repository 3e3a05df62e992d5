/* Whether a plugin took enough of a battery, or of a gate's corners, for a pass to mean something.
 */
#ifndef RB_STORE_SCOPE_H
#define RB_STORE_SCOPE_H

#include "store/records.h"

/* A fitted battery has this many further cases that differ from the user's in their data alone, so
 * a plugin that takes the user's case can always get a verdict. */
enum { RB_LEAST_CASES = 8 };

/* Of the latest results: the labels that took too little. Free the array. */
GPtrArray *rb_barely_tested_impls(const GPtrArray *results);

#endif
