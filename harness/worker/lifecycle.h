/* A worker from start to end, in whichever process: its own program, an interpreter that has
 * preloaded it, or the harness in the foreground. */
#ifndef RB_WORKER_LIFECYCLE_H
#define RB_WORKER_LIFECYCLE_H

#include "worker/load.h"

/* `placement` is its CPUs or RB_FOREGROUND. False if it has no channel. */
bool rb_worker_begin(const char *placement);

struct rb_interpreter {
    pid_t (*fork)(void);
    void (*collect_garbage)(void);
};

/* Serves requests, and gives the exit code. With an `interpreter`, which may be NULL, it becomes a
 * fork server if it can. */
int rb_worker_serve(struct rb_plugin_table table, const struct rb_interpreter *interpreter);

/* rb_worker_begin and rb_worker_serve, for two words: a shared library and the placement. */
int rb_worker_main(char *const *words);

#endif
