/* The CPUs that this process and its workers use. */
#ifndef RB_HOST_CPUS_H
#define RB_HOST_CPUS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Keeps everything from now on to a list such as "0-3,8", whose CPUs timed threads take in that
 * order. Call it before any thread or worker starts. */
bool rb_use_cpus(const char *list, GError **error);

/* How many CPUs the affinity mask and the cgroup's quota allow. */
uint32_t rb_available_cpus(void);

/* The CPU that the scheduler last chose for this thread. */
size_t rb_current_cpu(void);
/* The next allowed CPU, wrapping round after the last. */
size_t rb_next_cpu(size_t cpu);

/* The size_t numbers of CPUs for that many teams, one team after the other. */
GArray *rb_cpus_for(size_t teams, size_t threads);
bool rb_share_a_node(size_t first_cpu, size_t second_cpu);

/* Both functions set the affinity of this thread, and of the workers that it starts. */
void rb_pin_to(size_t cpu);
void rb_unpin_all(void);

#endif
