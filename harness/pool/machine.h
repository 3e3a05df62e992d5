/* What this process really has, which in a container is less than what the host has. */
#ifndef RB_POOL_MACHINE_H
#define RB_POOL_MACHINE_H

#include <sched.h>

#include "pool/cpus.h"
#include "store/records.h"

cpu_set_t rb_allowed_cpus(void);
void rb_pin(size_t first, uint32_t cpus);
void rb_unpin(const cpu_set_t *allowed);

/* Within what is free, the cgroup's limit and ulimit -v. */
uint64_t rb_available_memory(void);

/* Other processes that want a CPU at this instant. */
uint32_t rb_other_runnable_tasks(void);

/* How many processes the kernel has killed for want of memory. */
double rb_memory_kills(void);

/* Without roofs. */
struct rb_machine rb_describe_machine(void);

#endif
