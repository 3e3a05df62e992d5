/* A worker from start to end, in whichever process: its own program, an interpreter that has
 * preloaded it, or the harness in the foreground. */
#ifndef RB_WORKER_LIFE_H
#define RB_WORKER_LIFE_H

#include "worker/load.h"

/* `placement` is its CPUs or RB_FOREGROUND. False if it has no channel. */
bool rb_worker_begin(const char *placement);

struct rb_interpreter {
    pid_t (*fork)(void);
    void (*collect_garbage)(void);
};

/* In an interpreter, which may be NULL, it becomes a parent of workers if it can. Gives the exit
 * code. */
int rb_worker_serve(struct rb_offer offer, const struct rb_interpreter *interpreter);

/* Both, for two words: a shared library and the placement. */
int rb_worker_main(char *const *words);

#endif
