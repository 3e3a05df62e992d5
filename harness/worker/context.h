/* One of the plugin's contexts, and the arguments that its hooks get. */
#ifndef RB_WORKER_CONTEXT_H
#define RB_WORKER_CONTEXT_H

#include "worker/tensors.h"

/* A strict context copies each hook's arguments to pages that become inaccessible when the hook
 * returns, so a plugin that keeps a pointer to them crashes. Each hook, and `plan`, alternates
 * between two copies, or the next call would make the kept pointer valid again. */
enum { RB_PLAN_COPY = RB_HOOK_COUNT, RB_COPY_COUNT = 2 * (RB_PLAN_COPY + 1) };

struct rb_context {
    const struct rb_impl *impl;
    const struct rb_impl *strict_impl; /* Takes its place in a worker for checks. */
    void *handle;
    bool strict; /* A hook's arguments vanish when it returns, as the header allows. */
    bool has_had_round;
    struct rb_problem problem;
    uint64_t weights_version;
    struct rb_tensors tensors;
    struct rb_buffer argument_copies[RB_COPY_COUNT];
    bool uses_second_copy[RB_PLAN_COPY + 1];
    double transfer_s; /* Spent in upload and download, since it was last set to 0. */
};

/* Arguments that last until the next binding. */
struct rb_call rb_context_call(const struct rb_context *context, enum rb_hook hook);

enum rb_status rb_context_plan(struct rb_context *context, struct rb_reason *why);
/* Calls the hook, with all that a device needs before and after it. */
enum rb_status rb_context_hook(struct rb_context *context, enum rb_hook hook,
                               struct rb_reason *why);

/* The steps of forward or backward. Only the second is timed, and it also serves for weights. */
enum rb_status rb_context_upload(struct rb_context *context, const struct rb_call *call,
                                 struct rb_reason *why);
enum rb_status rb_context_compute(const struct rb_context *context, enum rb_hook hook,
                                  const struct rb_call *call, struct rb_reason *why);
enum rb_status rb_context_download(struct rb_context *context, const struct rb_call *call,
                                   struct rb_reason *why);

/* Whether the address is of an earlier hook's arguments. */
bool rb_is_expired_argument(const struct rb_context *context, uintptr_t address);

#endif
