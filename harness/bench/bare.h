/* A plugin in a plain loop, as its author would time it: a process of its own, tensors from malloc,
 * threads bound by OpenMP, and nothing between the calls. */
#ifndef RB_BENCH_BARE_H
#define RB_BENCH_BARE_H

#include "data/dataset.h"
#include "host/process.h"

struct rb_process bare_start(const char *path, const rb_dataset *data, const size_t *cpus,
                             uint32_t threads);

/* The median call of a loop that long, after as long again to warm up. */
double bare_round(const struct rb_process *process, double seconds);

#endif
