/* The stacks that one worker was seen in, and the wall time that each stands for.
 *
 * A tick's time is divided among the threads that work at that tick. It counts as waiting only if
 * none does. So the parts add up to the time of a call, and a function that makes the other threads
 * wait is charged with all of that delay. */
#ifndef RB_PROFILE_STACKS_H
#define RB_PROFILE_STACKS_H

#include "host/session.h"
#include "profile/symbols.h"
#include "wire/samples.h"

struct rb_stack {
    double seconds;
    enum rb_activity activity;
    GPtrArray *places; /* const struct rb_place *, from the innermost; without the worker's own. */
};

/* A struct rb_stack for each sample of the session's worker, which must not be stopped. NULL if
 * that has failed. */
GArray *rb_fetch_stacks(rb_session *session, rb_symbols *symbols, double period_s);

/* Removes the perf map that a profiled worker's code generators were asked to write. */
void rb_remove_perf_map(pid_t worker);

/* Both need the symbols to be resolved, and give interned text. */

/* What the time is charged to: the plugin's innermost function, then the stripped library or the
 * function of a runtime that it called, and what it met in the kernel: "pack", "pack > memcpy",
 * "pack > [page faults]". */
const char *rb_stack_function(const struct rb_stack *stack);

/* All frames from the outermost, with ";" between. */
const char *rb_stack_folded(const struct rb_stack *stack);

#endif
