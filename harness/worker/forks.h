/* Ties a worker's life to its parent's, and lets a process that has loaded a plugin fork
 * workers. */
#ifndef RB_WORKER_FORKS_H
#define RB_WORKER_FORKS_H

#include "wire/protocol.h"

/* This process dies with its parent, and the plugin's children with it. */
void rb_tie_to_parent(void);

/* Becomes a fork server, which has loaded the plugin and never calls it. Returns in each
 * new worker; or at once if loading has left threads, which a fork would lose. */
void rb_fork_workers(struct rb_reply hello, pid_t (*fork_runtime)(void));

#endif
