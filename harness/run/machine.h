/* What this process really has, which in a container is less than what the host has. */
#ifndef RB_RUN_MACHINE_H
#define RB_RUN_MACHINE_H

#include <sched.h>

#include "store/records.h"

cpu_set_t rb_allowed_cpus(void);

/* Within the affinity mask and the cgroup's quota. */
uint32_t rb_available_cpus(void);

/* Keeps this process, and the workers that it starts, on that many CPUs, beginning with the one
 * that the scheduler last found best for it. Gives the mask to go back to. */
cpu_set_t rb_pin(uint32_t cpus);
void rb_unpin(const cpu_set_t *allowed);

/* Within what is free, the cgroup's limit and ulimit -v. */
uint64_t rb_available_memory(void);

/* Other processes that want a CPU at this instant. */
uint32_t rb_other_runnable_tasks(void);

/* Without roofs. */
struct rb_machine rb_describe_machine(void);

#endif
