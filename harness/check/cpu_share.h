/* Checkers that work side by side share the CPUs. One that runs several threads waits until as many
 * CPUs are free: threads that take turns on one CPU would hide their races. */
#ifndef RB_CHECK_CPU_SHARE_H
#define RB_CHECK_CPU_SHARE_H

#include <glib.h>
#include <stdint.h>

struct rb_cpu_pool {
    GMutex queue, lock;
    GCond freed;
    uint32_t size, free;
};

struct rb_cpu_share {
    struct rb_cpu_pool *pool;
    size_t home; /* The CPU for work on one thread. */
    uint32_t held;
};

void rb_cpu_pool_init(struct rb_cpu_pool *pool, uint32_t size);
void rb_cpu_pool_clear(struct rb_cpu_pool *pool);

/* Releases the CPUs that it holds, then waits for `cpus` of them, or for all if there are fewer. */
void rb_cpu_share_hold(struct rb_cpu_share *share, uint32_t cpus);

#endif
