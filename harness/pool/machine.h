/* What this process really has, which in a container is less than what the host has. */
#ifndef RB_POOL_MACHINE_H
#define RB_POOL_MACHINE_H

#include "pool/cpus.h"
#include "store/records.h"

/* Within what is free, the cgroup's limit and ulimit -v. */
uint64_t rb_available_memory(void);

/* Whether, at this instant, other processes leave that many CPUs alone. */
bool rb_machine_has_room(size_t cpus);

/* How many processes the kernel has killed for want of memory. */
double rb_memory_kills(void);

/* Without roofs. */
struct rb_machine rb_describe_machine(void);

#endif
