/* The roof that applies to a result: the least time that its machine allows for the call. */
#ifndef RB_OVERVIEW_ROOFS_H
#define RB_OVERVIEW_ROOFS_H

#include "store/records.h"

/* The roof that the result's run measured for its threads and its type of product; or NULL. */
const struct rb_roof *rb_roof_of(const struct rb_result_record *result);

/* Levels count from 0, and main memory is the one after the caches. */
double rb_bandwidth_of(const struct rb_roof *roof, size_t level); /* In GB/s. */
const char *rb_level_name(size_t level);

struct rb_own_roof {
    const char *bound; /* "arithmetic", or a level's name. NULL if the result has no roof. */
    double gflops, share;
    double flops_per_byte; /* From the level that takes longest to deliver. */
};

struct rb_own_roof rb_own_roof(const struct rb_result_record *result);

/* "63%", or "0.4%". Interned. */
const char *rb_share_text(double share);

#endif
