/* The CPUs that this process and its workers use. */
#ifndef RB_HOST_CPUS_H
#define RB_HOST_CPUS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Keeps everything from now on to a list such as "0-3,8", whose CPUs timed threads take in that
 * order. Call it before any thread or worker starts. */
bool rb_use_cpus(const char *list, GError **error);

/* Within the affinity mask and the cgroup's quota. */
uint32_t rb_available_cpus(void);

/* The one that the scheduler last found best for this thread. */
size_t rb_current_cpu(void);
/* Among those allowed, and round again. */
size_t rb_next_cpu(size_t cpu);

/* The size_t numbers of CPUs for that many teams, one team after the other. */
GArray *rb_cpus_for(size_t teams, size_t threads);
bool rb_share_a_node(size_t first_cpu, size_t second_cpu);

/* Both concern this thread, and the workers that it starts. */
void rb_pin_to(size_t cpu);
void rb_unpin_all(void);

#endif
