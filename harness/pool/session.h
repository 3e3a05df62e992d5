/* One plugin in one worker. The session remembers what the plugin has been told, and calls its
 * hooks in the order that the header promises. A false return leaves the reason in `failure`. */
#ifndef RB_POOL_SESSION_H
#define RB_POOL_SESSION_H

#include "arena/arena.h"
#include "pool/plugin.h"
#include "pool/process.h"

enum rb_purpose {
    RB_FOR_CHECKS, /* A dirty heap, and threads that sleep when idle. */
    RB_FOR_TIMING,
};

/* What a session holds against its plugin. */
struct rb_guards {
    bool inputs, bounds, fp_mode;
};

typedef struct rb_session {
    const struct rb_plugin *plugin;
    rb_arena *arena;
    enum rb_purpose purpose;
    uint32_t threads;
    double timeout; /* For each hook. */
    struct rb_guards guards;

    struct rb_process process;
    uint64_t bound_serial; /* Of the layout that the worker has. */
    struct rb_reply hello;
    struct rb_failure failure;

    struct {
        bool open, planned, has_weights;
        struct rb_problem problem;
        uint64_t parameter_serial, weights_digest, weights_version;
    } context;

    /* Of the latest call of each. */
    double open_s, plan_s, weights_s, forward_s, backward_s;
    uint64_t own_allocations;
    bool flush_to_zero;
} rb_session;

rb_session rb_session_for(const struct rb_plugin *plugin, rb_arena *arena, enum rb_purpose purpose,
                          uint32_t threads);
/* Kills the worker. The session can be used again, and starts another. */
void rb_session_end(rb_session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_session, rb_session_end)

bool rb_session_start(rb_session *session);

/* Whichever of start, open, plan and weights it takes to be ready for what is on the arena. */
bool rb_session_prepare(rb_session *session);

bool rb_session_forward(rb_session *session);
bool rb_session_backward(rb_session *session);

/* Repeats forward and, in training, backward. Gives the number of calls timed, or 0. */
size_t rb_session_round(rb_session *session, struct rb_round round,
                        struct rb_call_time times[RB_MOST_CALLS]);

/* With `report`, which needs an open context, the usage has its resident bytes too. */
bool rb_session_measure(rb_session *session, struct rb_report *report, struct rb_usage *usage);

uint64_t rb_declared_bytes(const struct rb_report *report);

/* What a context declared at its end, and what closing it gave back. */
struct rb_holdings {
    uint64_t declared_bytes;
    int64_t freed_bytes;
};

bool rb_session_close(rb_session *session, struct rb_holdings *holdings);

#endif
