/* Tells the harness when a limit of the machine has refused the plugin something, so that whatever
 * follows from it is not held against the plugin. Neither allocates. */
#ifndef RB_WORKER_LIMITS_H
#define RB_WORKER_LIMITS_H

#include <stddef.h>

/* A request that no machine of this size could meet is the plugin's own fault. */
void rb_note_refused_memory(size_t bytes);
void rb_note_refused_thread(void);

#endif
