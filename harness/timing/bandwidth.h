/* How fast one thread can read from each level of cache, and from main memory. */
#ifndef RB_TIMING_BANDWIDTH_H
#define RB_TIMING_BANDWIDTH_H

#include "store/records.h"

/* In bytes a second; 0 for a level that is missing, or if memory runs out. */
struct rb_bandwidths {
    double caches[RB_CACHE_LEVELS], memory;
};

/* Measures on the calling thread, one of `threads` that do the same. `room` is its part of each
 * cache. */
struct rb_bandwidths rb_measure_bandwidths(const size_t room[RB_CACHE_LEVELS], uint32_t threads);

#endif
