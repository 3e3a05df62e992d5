/* A worker process and the channel to it. */
#ifndef RB_HOST_PROCESS_H
#define RB_HOST_PROCESS_H

#include <sys/types.h>

#include "host/command.h"
#include "model/failure.h"
#include "wire/protocol.h"

struct rb_process {
    pid_t pid; /* 0 when there is none. */
    int channel;
    const char *refused;   /* What a limit of the machine has refused it, or NULL. */
    struct rb_crash crash; /* What it said of its own death. */
    const char *traceback; /* Of the exception behind its failure, or NULL. */
    const char *paths;     /* Those that its plugin has listed, one on each line; or NULL. */
    const char *runner;    /* What it runs under, or NULL. */
    bool in_foreground;    /* It is the user's process, and not the harness's to end. */
    rb_code *code;         /* Hears of the files that it loads; may be NULL. */
};

bool rb_process_spawn(struct rb_process *process, const rb_command *command,
                      struct rb_failure *failure);
/* After the spawn: false, and not the plugin's doing, unless a worker of this build has started. */
bool rb_process_greet(struct rb_process *process, const rb_command *command, double timeout,
                      struct rb_failure *failure);
/* False if the fork server is gone, or cannot fork. */
bool rb_process_fork(struct rb_process *process, const struct rb_process *server, const char *cpus,
                     double timeout);

/* Waits for the next reply, for `timeout` after each heartbeat. A worker that dies or takes too
 * long is gone, and blamed for it unless the machine ran out of memory. */
bool rb_process_await(struct rb_process *process, double timeout, const char *activity,
                      struct rb_reply *reply, struct rb_failure *failure);

/* Returns once every thread has stopped: an idle OpenMP team would spin for milliseconds. */
void rb_process_pause(const struct rb_process *process);
void rb_process_resume(const struct rb_process *process);

/* Moves the worker's main thread to the CPUs that this thread has now. */
void rb_process_follow(const struct rb_process *process);

/* Kills the worker, and anything that the plugin has forked. */
void rb_process_kill(struct rb_process *process);

#endif
