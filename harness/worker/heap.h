/* Counts the process's memory exactly, by standing in for malloc. */
#ifndef RB_WORKER_HEAP_H
#define RB_WORKER_HEAP_H

#include "wire/protocol.h"

/* False under a preloaded allocator, which is left to itself. */
bool rb_heap_is_counted(void);

/* Makes malloc hand out NaNs, so that scratch read before it is written shows. */
void rb_heap_set_dirty(bool dirty);

/* The number of allocations in the whole process so far. */
uint64_t rb_heap_allocations(void);

/* Allocations made from the library that holds this address count as the plugin's own. */
void rb_heap_watch_library(const void *address);
uint64_t rb_heap_own_allocations(void);

/* Whether a block freed since the last call had been written past its end. */
bool rb_heap_was_overrun(void);

/* Sets that many bytes aside, uncounted, so that later blocks lie elsewhere. */
void rb_heap_shift(size_t bytes);

void rb_heap_reset_peak(void);
void rb_heap_usage(struct rb_usage *usage);

#endif
