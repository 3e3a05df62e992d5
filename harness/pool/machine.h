/* What this process really has, which in a container is less than what the host has. */
#ifndef RB_POOL_MACHINE_H
#define RB_POOL_MACHINE_H

#include <sched.h>

#include "store/records.h"

cpu_set_t rb_allowed_cpus(void);

/* Within the affinity mask and the cgroup's quota. */
uint32_t rb_available_cpus(void);

/* The one that the scheduler last found best for this thread. */
size_t rb_current_cpu(void);
/* Among those allowed, and round again. */
size_t rb_next_cpu(size_t cpu);

/* Keeps this thread, and the workers that it starts, on that many CPUs. Gives the mask to go back
 * to. */
cpu_set_t rb_pin(size_t first, uint32_t cpus);
void rb_unpin(const cpu_set_t *allowed);

/* Within what is free, the cgroup's limit and ulimit -v. */
uint64_t rb_available_memory(void);

/* Other processes that want a CPU at this instant. */
uint32_t rb_other_runnable_tasks(void);

/* Without roofs. */
struct rb_machine rb_describe_machine(void);

#endif
