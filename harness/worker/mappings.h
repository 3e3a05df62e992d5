/* Counts anonymous mmap regions, which bypass malloc, by standing in for mmap. glibc's own (its
 * heaps and thread stacks) do not come through here. */
#ifndef RB_WORKER_MAPPINGS_H
#define RB_WORKER_MAPPINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Memory for the worker's own needs, which is not counted. Starts as {0}, and only grows. */
struct rb_buffer {
    void *memory;
    size_t bytes;
};

/* Growing loses the contents. False, with errno set, if memory runs out. */
bool rb_reserve(struct rb_buffer *buffer, size_t bytes);

/* Sets some pages aside, uncounted, so that later regions lie elsewhere. */
void rb_mappings_shift(size_t draw);

int64_t rb_mapped_bytes(void);
/* Slow: it looks at every page. */
int64_t rb_resident_bytes(void);
/* The size of the writable data of every library but the worker's own: all that is initialised, and
 * of the rest what is resident. */
int64_t rb_static_bytes(void);
/* Gives the resident bytes that were unmapped since counting was turned on. */
int64_t rb_count_unmapped(bool counting);

#endif
