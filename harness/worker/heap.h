/* Counts the process's memory exactly, by standing in for malloc and mmap. */
#ifndef RB_WORKER_HEAP_H
#define RB_WORKER_HEAP_H

#include "wire/protocol.h"

/* Makes malloc hand out NaNs, so that scratch read before it is written shows. */
void rb_heap_set_dirty(bool dirty);

/* Allocations made from the library that holds this address count as the plugin's own. */
void rb_heap_watch_library(const void *address);
uint64_t rb_heap_own_allocations(void);

/* Whether a block freed since the last call had been written past its end. */
bool rb_heap_was_overrun(void);

void rb_heap_reset_peak(void);
void rb_heap_usage(struct rb_usage *usage);

/* Memory for the worker's own needs, which is not counted. NULL if there is none. */
void *rb_uncounted_alloc(size_t bytes);
void rb_uncounted_free(void *memory, size_t bytes);

int64_t rb_mapped_bytes(void);
/* Slow: it looks at every page. */
int64_t rb_resident_bytes(void);

/* Gives the resident bytes that were unmapped since counting was turned on. */
int64_t rb_count_unmapped(bool counting);

#endif
