/* Whether a plugin took enough of a battery, or of a gate's corners, for a pass to mean something.
 */
#ifndef RB_STORE_SCOPE_H
#define RB_STORE_SCOPE_H

#include "store/records.h"

/* Of the latest results: the labels that took too little. Free the array. */
GPtrArray *rb_barely_tested_impls(const GPtrArray *results);

#endif
