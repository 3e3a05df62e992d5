/* What this process really has, which in a container is less than what the host has. */
#ifndef RB_RUN_MACHINE_H
#define RB_RUN_MACHINE_H

#include "store/records.h"

/* Within the affinity mask and the cgroup's quota. */
uint32_t rb_available_cpus(void);

/* Within what is free, the cgroup's limit and ulimit -v. */
uint64_t rb_available_memory(void);

/* Other processes that want a CPU at this instant. */
uint32_t rb_other_runnable_tasks(void);

/* Without roofs. */
struct rb_machine rb_describe_machine(void);

#endif
