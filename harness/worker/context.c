#include "worker/context.h"

#include <sys/mman.h>

/* A copy of a hook's arguments, on pages of their own. The list of descriptors follows them. */
struct loan {
    struct rb_problem problem;
    struct rb_call call;
    struct rb_tensor tensors[];
};

struct rb_call rb_context_call(const struct rb_context *context, enum rb_hook hook) {
    return (struct rb_call){.size = sizeof(struct rb_call),
                            .problem = &context->problem,
                            .weights_version = context->weights_version,
                            .count = context->tensors.lists[hook].count,
                            .tensors = context->tensors.lists[hook].tensors};
}

/* NULL if the context is not strict, or there is no memory for it. */
static struct rb_buffer *lend(struct rb_context *context, size_t hook, struct rb_call call) {
    context->second_loan[hook] = !context->second_loan[hook];
    struct rb_buffer *pages = &context->loans[2 * hook + context->second_loan[hook]];
    const size_t each = sizeof(struct rb_tensor) + sizeof(struct rb_tensor *);
    if (!context->strict || !rb_reserve(pages, sizeof(struct loan) + call.count * each) ||
        mprotect(pages->memory, pages->bytes, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    struct loan *loan = pages->memory;
    const struct rb_tensor **list = (const struct rb_tensor **)(loan->tensors + call.count);
    for (size_t i = 0; i < call.count; i++) {
        loan->tensors[i] = *call.tensors[i];
        list[i] = &loan->tensors[i];
    }
    loan->problem = context->problem;
    loan->call = call;
    loan->call.problem = &loan->problem;
    loan->call.tensors = list;
    return pages;
}

static void take_back(const struct rb_buffer *pages) {
    if (pages != NULL)
        mprotect(pages->memory, pages->bytes, PROT_NONE);
}

enum rb_status rb_context_plan(struct rb_context *context, struct rb_reason *why) {
    if (context->impl->plan == NULL)
        return RB_OK;
    const struct rb_buffer *pages = lend(context, RB_PLAN_LOAN, (struct rb_call){0});
    const struct rb_problem *problem =
        pages != NULL ? &((const struct loan *)pages->memory)->problem : &context->problem;
    const enum rb_status status = context->impl->plan(context->handle, problem, why);
    take_back(pages);
    return status;
}

enum rb_status rb_context_hook(struct rb_context *context, enum rb_hook hook,
                               struct rb_reason *why) {
    const struct rb_impl *impl = context->impl;
    enum rb_status (*const hooks[])(void *, const struct rb_call *, struct rb_reason *) = {
        [RB_HOOK_WEIGHTS] = impl->weights,
        [RB_HOOK_FORWARD] = impl->forward,
        [RB_HOOK_BACKWARD] = impl->backward,
    };
    if (hooks[hook] == NULL)
        return RB_OK;
    const struct rb_call lasting = rb_context_call(context, hook);
    const struct rb_buffer *pages = lend(context, hook, lasting);
    const struct rb_call *call =
        pages != NULL ? &((const struct loan *)pages->memory)->call : &lasting;
    const enum rb_status status = hooks[hook](context->handle, call, why);
    take_back(pages);
    return status;
}

bool rb_context_has_lent(const struct rb_context *context, uintptr_t address) {
    for (size_t i = 0; i < RB_LOAN_COUNT; i++)
        if (address - (uintptr_t)context->loans[i].memory < context->loans[i].bytes)
            return true;
    return false;
}
