/* One plugin in one worker. The session remembers what the plugin has been told, and calls its
 * hooks in the order that the header promises. A false return leaves the reason in `failure`. */
#ifndef RB_HOST_SESSION_H
#define RB_HOST_SESSION_H

#include "arena/arena.h"
#include "host/plugin.h"
#include "host/process.h"

enum rb_purpose {
    RB_FOR_CHECKS, /* A dirty heap, and threads that sleep when idle. */
    RB_FOR_TIMING,
};

/* Which side effects count as failures: written inputs, stray accesses, a changed floating-point
 * mode. */
struct rb_guards {
    bool inputs, bounds, fp_mode, abi;
};

typedef struct rb_session {
    const struct rb_plugin *plugin;
    rb_arena *arena;
    enum rb_purpose purpose;
    uint32_t threads;
    double timeout; /* For each hook. */
    struct rb_guards guards;
    bool on_other_thread;  /* Each hook comes from a new thread. Needs RB_FEATURE_CONCURRENT. */
    const size_t *cpus;    /* One for each thread; NULL leaves them to the scheduler. */
    bool small_pages;      /* Its next worker gets no huge pages. */
    uint32_t address_seed; /* For the next context that it opens. */

    /* The session whose worker this context lives in; NULL if it has its own. */
    struct rb_session *owner;
    pid_t context_pid; /* Of the worker that the context below is in. */
    struct rb_process process;
    uint64_t bound_serial; /* Of the arrangement that the worker has. */
    struct rb_reply hello;
    struct rb_failure failure;

    struct {
        bool open, planned, has_weights;
        struct rb_problem problem;
        uint64_t parameter_serial, weights_digest, weights_version;
    } context;

    /* The time of the latest call of each. */
    double load_s, open_s, plan_s, weights_s, forward_s, backward_s;
    uint64_t own_allocations;
    bool flush_to_zero;

    bool has_started_threads;              /* In any of its workers. */
    bool left_upper_halves, opened_guards; /* As in any reply, until they are cleared. */
    double most_flops;                     /* Of a call that a check has made. */
} rb_session;

rb_session rb_session_for(const struct rb_plugin *plugin, rb_arena *arena, enum rb_purpose purpose,
                          uint32_t threads);
/* A second context in the owner's worker, for a plugin with RB_FEATURE_CONCURRENT. A failure of
 * either ends both, and so does ending the second while its context is open. */
rb_session rb_session_beside(rb_session *owner, rb_arena *arena);

/* Kills the worker. The session can be used again, and starts another. */
void rb_session_end(rb_session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_session, rb_session_end)

bool rb_session_start(rb_session *session);
/* Uses a worker in the foreground instead of starting one. The channel stays the caller's. */
bool rb_session_join(rb_session *session, pid_t worker, int channel);

/* Starts and opens if need be, and plans. It needs no tensors. */
bool rb_session_plan(rb_session *session, const struct rb_problem *problem);

/* Whichever of start, open, plan and weights it takes to be ready for what is in the arena. */
bool rb_session_prepare(rb_session *session);

bool rb_session_forward(rb_session *session);
bool rb_session_backward(rb_session *session);

/* That many untimed calls: forward and, in training, backward. Each starts from the same tensors.
 */
bool rb_session_repeat(rb_session *session, size_t calls);
/* The same on two prepared contexts of one worker at the same time, after each has been given its
 * plan and a new version of its weights again, also at the same time. A failure is `session`'s. */
bool rb_session_together(rb_session *session, rb_session *other, size_t calls);

/* A timed round, in two halves so that several workers can be in one at once. The second gives
 * a struct rb_call_time for each timed call, or NULL. */
void rb_session_begin_round(rb_session *session, const struct rb_round *round);
GArray *rb_session_finish_round(rb_session *session, struct rb_round_totals *totals);
/* Ends the untimed calls that follow a round with `stays_busy`. */
bool rb_session_end_busy_calls(rb_session *session);

/* The kernel that the open context names, or NULL. Interned. */
bool rb_session_kernel(rb_session *session, const char **kernel);

/* With `report`, which needs an open context, the usage has its resident bytes too. */
bool rb_session_measure(rb_session *session, struct rb_report *report, struct rb_usage *usage);

/* The samples of a profiled worker then follow on its channel, as wire/samples.h says. */
bool rb_session_ask_for_samples(rb_session *session);

uint64_t rb_declared_bytes(const struct rb_report *report);

/* What a context declared at its end, and what closing it gave back. */
struct rb_closing_report {
    uint64_t declared_bytes;
    int64_t freed_bytes;
};

bool rb_session_close(rb_session *session, struct rb_closing_report *report);

#endif
