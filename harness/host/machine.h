/* What this process really has of the machine, which in a container is less than what the host
 * has. */
#ifndef RB_HOST_MACHINE_H
#define RB_HOST_MACHINE_H

#include "host/cpus.h"
#include "store/records.h"

/* Infinite where nothing is set. */
struct rb_cgroup_limits {
    double cpus, memory_bytes;
};

/* `root` stands for "/", so that a test can describe a machine. */
struct rb_cgroup_limits rb_cgroup_limits(const char *root);

/* The bytes that are free, within the cgroup's limit and ulimit -v. */
uint64_t rb_available_memory(void);

/* Whether, at this instant, other processes leave that many CPUs alone. */
bool rb_machine_has_room(size_t cpus);

/* How many processes the kernel has killed for want of memory. */
double rb_memory_kills(void);

/* Describes the machine, without measuring its roofs. */
struct rb_machine rb_describe_machine(void);

#endif
