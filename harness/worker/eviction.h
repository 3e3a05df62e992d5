/* Evicts the weights from the caches, for timing with cold caches. */
#ifndef RB_WORKER_EVICTION_H
#define RB_WORKER_EVICTION_H

#include "worker/tensors.h"

/* Flushes the parameters out of every CPU's caches, and with them all of the process's own data,
 * among which a plugin's packed copies lie. False, with errno set, on a processor that cannot. */
bool rb_evict_weights(const struct rb_tensors *tensors);

#endif
