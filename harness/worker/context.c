/* Calls a context's hooks. In a strict context their arguments are inaccessible afterwards. */
#include "worker/context.h"

#include <sys/mman.h>

#include "base/clock.h"

typedef enum rb_status hook_function(void *, const struct rb_call *, struct rb_reason *);

/* A copy of a hook's arguments, on pages of their own. The list of descriptors follows them. */
struct arguments {
    struct rb_problem problem;
    struct rb_call call;
    struct rb_tensor tensors[];
};

struct rb_call rb_context_call(const struct rb_context *context, enum rb_hook hook) {
    return (struct rb_call){.size = sizeof(struct rb_call),
                            .problem = &context->problem,
                            .weights_version = context->weights_version,
                            .count = context->tensors.lists[hook].count,
                            .tensors = context->tensors.lists[hook].tensors,
                            .backward = hook == RB_HOOK_BACKWARD};
}

/* Copies a hook's arguments to pages of their own. NULL unless the context is strict and has
 * memory. */
static struct rb_buffer *copy_arguments(struct rb_context *context, size_t hook,
                                        struct rb_call call) {
    context->uses_second_copy[hook] = !context->uses_second_copy[hook];
    struct rb_buffer *pages = &context->argument_copies[2 * hook + context->uses_second_copy[hook]];
    const size_t each = sizeof(struct rb_tensor) + sizeof(struct rb_tensor *);
    if (!context->strict || !rb_reserve(pages, sizeof(struct arguments) + call.count * each) ||
        mprotect(pages->memory, pages->bytes, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    struct arguments *copy = pages->memory;
    const struct rb_tensor **list = (const struct rb_tensor **)(copy->tensors + call.count);
    for (size_t i = 0; i < call.count; i++) {
        copy->tensors[i] = *call.tensors[i];
        list[i] = &copy->tensors[i];
    }
    copy->problem = context->problem;
    copy->call = call;
    copy->call.problem = &copy->problem;
    copy->call.tensors = list;
    return pages;
}

static void expire(const struct rb_buffer *pages) {
    if (pages != NULL)
        mprotect(pages->memory, pages->bytes, PROT_NONE);
}

enum rb_status rb_context_plan(struct rb_context *context, struct rb_reason *why) {
    if (context->impl->plan == NULL)
        return RB_OK;
    const struct rb_buffer *pages = copy_arguments(context, RB_PLAN_COPY, (struct rb_call){0});
    const struct rb_problem *problem =
        pages != NULL ? &((const struct arguments *)pages->memory)->problem : &context->problem;
    const enum rb_status status = context->impl->plan(context->handle, problem, why);
    expire(pages);
    return status;
}

/* Adds the hook's name to a failure, since the harness names only the hook that it asked for. */
static enum rb_status blame(const char *hook, enum rb_status status, struct rb_reason *why) {
    if (status == RB_OK)
        return RB_OK;
    const struct rb_reason cause = *why;
    (void)snprintf(why->text, sizeof why->text, "in %s: %.230s", hook, cause.text);
    return RB_FAILED;
}

static enum rb_status synchronise(const struct rb_context *context, struct rb_reason *why) {
    if (context->impl->synchronise == NULL)
        return RB_OK;
    return blame("synchronise", context->impl->synchronise(context->handle, why), why);
}

static enum rb_status transfer(struct rb_context *context, const char *name, hook_function *copy,
                               const struct rb_call *call, struct rb_reason *why) {
    if (copy == NULL)
        return RB_OK;
    const double start = rb_now();
    enum rb_status status = blame(name, copy(context->handle, call, why), why);
    if (status == RB_OK)
        status = synchronise(context, why);
    context->transfer_s += rb_now() - start;
    return status;
}

enum rb_status rb_context_upload(struct rb_context *context, const struct rb_call *call,
                                 struct rb_reason *why) {
    return transfer(context, "upload", context->impl->upload, call, why);
}

enum rb_status rb_context_download(struct rb_context *context, const struct rb_call *call,
                                   struct rb_reason *why) {
    return transfer(context, "download", context->impl->download, call, why);
}

enum rb_status rb_context_compute(const struct rb_context *context, enum rb_hook hook,
                                  const struct rb_call *call, struct rb_reason *why) {
    hook_function *const hooks[] = {
        [RB_HOOK_WEIGHTS] = context->impl->weights,
        [RB_HOOK_FORWARD] = context->impl->forward,
        [RB_HOOK_BACKWARD] = context->impl->backward,
    };
    const enum rb_status status = hooks[hook](context->handle, call, why);
    return status == RB_OK ? synchronise(context, why) : status;
}

static enum rb_status compute_with_transfers(struct rb_context *context, enum rb_hook hook,
                                             const struct rb_call *call, struct rb_reason *why) {
    enum rb_status status = rb_context_upload(context, call, why);
    if (status == RB_OK)
        status = rb_context_compute(context, hook, call, why);
    return status == RB_OK ? rb_context_download(context, call, why) : status;
}

enum rb_status rb_context_hook(struct rb_context *context, enum rb_hook hook,
                               struct rb_reason *why) {
    if (hook == RB_HOOK_WEIGHTS && context->impl->weights == NULL)
        return RB_OK;
    const struct rb_call lasting = rb_context_call(context, hook);
    const struct rb_buffer *pages = copy_arguments(context, hook, lasting);
    const struct rb_call *call =
        pages != NULL ? &((const struct arguments *)pages->memory)->call : &lasting;
    const enum rb_status status = hook == RB_HOOK_WEIGHTS
                                      ? rb_context_compute(context, hook, call, why)
                                      : compute_with_transfers(context, hook, call, why);
    expire(pages);
    return status;
}

bool rb_is_expired_argument(const struct rb_context *context, uintptr_t address) {
    for (size_t i = 0; i < RB_COPY_COUNT; i++)
        if (address - (uintptr_t)context->argument_copies[i].memory <
            context->argument_copies[i].bytes)
            return true;
    return false;
}
