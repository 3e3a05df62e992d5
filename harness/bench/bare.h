/* A plugin in a plain loop in a process of its own, on malloc'ed buffers, with nothing of the
 * harness around it and nothing verified. */
#ifndef RB_BENCH_BARE_H
#define RB_BENCH_BARE_H

#include "oracle/dataset.h"
#include "pool/process.h"

/* Exits the benchmark if the plugin cannot be started. */
struct rb_process bare_start(const char *path, const rb_dataset *data, uint32_t threads);

/* The median call of about that many seconds of calls, after one that is not timed. */
double bare_round(const struct rb_process *process, double seconds);

#endif
