/* A handler for each kind of request, and the threads that run hooks concurrently. */
#include "worker/requests.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "worker/abi.h"
#include "worker/calls.h"
#include "worker/emulator.h"
#include "worker/eviction.h"
#include "worker/fpmode.h"
#include "worker/heap.h"
#include "worker/limits.h"
#include "worker/loaded_code.h"
#include "worker/mappings.h"
#include "worker/sampler.h"
#include "worker/threads.h"
#include "worker/usage.h"

/* One request on one context, on whichever thread. */
struct task {
    struct rb_context *context;
    const struct rb_request *request;
    _Atomic unsigned *arrivals; /* NULL unless another task runs beside it. */
    struct rb_reply reply;
};

static struct rb_buffer call_times; /* struct rb_call_time */

/* The outcome of the calls that kept the worker busy after a round's reply. */
static struct {
    enum rb_status status;
    struct rb_reason why;
} busy_calls;

static struct rb_report ask_for_report(const struct rb_context *context) {
    struct rb_report report = {.size = sizeof report};
    if (context->impl->report != NULL)
        context->impl->report(context->handle, &report);
    report.kernel[sizeof report.kernel - 1] = '\0';
    report.warning[sizeof report.warning - 1] = '\0';
    return report;
}

static enum rb_status open_context(struct rb_context *context, const struct rb_request *request,
                                   struct rb_reason *why) {
    const struct rb_config config = {.size = sizeof config,
                                     .threads = request->open.threads,
                                     .path =
                                         request->open.path[0] != '\0' ? request->open.path : NULL};
    if (request->open.strict)
        context->impl = context->strict_impl;
    context->strict = request->open.strict;
    rb_heap_set_dirty(request->open.strict);
    return context->impl->open != NULL ? context->impl->open(&config, &context->handle, why)
                                       : RB_OK;
}

/* Gives the bytes that the plugin freed. */
static int64_t close_context(struct rb_context *context) {
    struct rb_usage before, after;
    rb_heap_usage(&before);
    rb_count_unmapped(true);
    if (context->impl->close != NULL)
        context->impl->close(context->handle);
    context->handle = NULL;
    rb_heap_usage(&after);
    return before.heap_bytes - after.heap_bytes + rb_count_unmapped(false);
}

/* A barrier for two tasks. It spins, since a thread that had to be woken would miss a short
 * hook. */
static void wait_at_barrier(_Atomic unsigned *arrivals) {
    const unsigned both_here = (atomic_fetch_add(arrivals, 1) | 1) + 1;
    while (*arrivals < both_here)
        sched_yield();
}

/* Both contexts plan at the same time, and then take their weights at the same time. Each meets the
 * other at every step, whatever has failed. */
static enum rb_status prepare_together(const struct task *task, struct rb_reason *why) {
    wait_at_barrier(task->arrivals);
    enum rb_status status = rb_context_plan(task->context, why);
    task->context->weights_version++;
    wait_at_barrier(task->arrivals);
    if (status == RB_OK)
        status = rb_context_hook(task->context, RB_HOOK_WEIGHTS, why);
    wait_at_barrier(task->arrivals);
    return status;
}

static enum rb_status repeat_calls(struct task *task, struct rb_reason *why) {
    const uint64_t allocations = rb_heap_own_allocations();
    const enum rb_status status = rb_repeat_calls(task->context, task->request->calls, why);
    task->reply.own_allocations = rb_heap_own_allocations() - allocations;
    return status;
}

static enum rb_status call_plugin(struct task *task, struct rb_reason *why) {
    struct rb_context *context = task->context;
    const struct rb_request *request = task->request;
    struct rb_reply *reply = &task->reply;
    switch (request->op) {
    case RB_OP_OPEN:
        return open_context(context, request, why);
    case RB_OP_PLAN:
        context->problem = request->plan;
        return rb_context_plan(context, why);
    case RB_OP_WEIGHTS:
        context->weights_version = request->weights_version;
        return rb_context_hook(context, RB_HOOK_WEIGHTS, why);
    case RB_OP_FORWARD:
        return rb_context_hook(context, RB_HOOK_FORWARD, why);
    case RB_OP_BACKWARD:
        return rb_context_hook(context, RB_HOOK_BACKWARD, why);
    case RB_OP_REPEAT:
        return repeat_calls(task, why);
    case RB_OP_TOGETHER:
        return prepare_together(task, why) == RB_OK ? repeat_calls(task, why) : RB_FAILED;
    case RB_OP_ROUND:
        return rb_time_round(context, &request->round, &reply->round, call_times.memory, why);
    case RB_OP_END_BUSY_CALLS:
        *why = busy_calls.why;
        return busy_calls.status;
    case RB_OP_REPORT:
        reply->measured.report = ask_for_report(context);
        return RB_OK;
    case RB_OP_MEASURE:
        if (request->in_full)
            reply->measured.report = ask_for_report(context);
        reply->measured.usage = rb_usage_now(request->in_full);
        return RB_OK;
    case RB_OP_CLOSE:
        reply->closed.report = ask_for_report(context);
        reply->closed.freed_bytes = close_context(context);
        return RB_OK;
    case RB_OP_BIND:
    case RB_OP_SAMPLES:
    case RB_OP_FORK:
    case RB_OP_EXIT:
        break;
    }
    return RB_OK;
}

static void *run_task(void *pointer) {
    struct task *task = pointer;
    struct rb_reply *reply = &task->reply;
    struct rb_reason why = {"it gave no reason"};
    task->context->transfer_s = 0;
    const double start = rb_now();
    rb_sampler_start(RB_PHASE_SETUP);
    const enum rb_status status = call_plugin(task, &why);
    rb_sampler_stop(RB_PHASE_SETUP);
    reply->seconds = rb_now() - start - task->context->transfer_s;
    rb_check_abi(reply);
    rb_check_fp_mode(reply);
    if (status != RB_OK) {
        const bool declined = status == RB_DECLINED && task->request->op == RB_OP_PLAN;
        reply->kind = declined ? RB_REPLY_DECLINED : RB_REPLY_FAILED;
        (void)snprintf(reply->text, sizeof reply->text, "%.*s", (int)sizeof why.text, why.text);
    }
    return NULL;
}

/* Runs the task on a new thread, and `beside`, if given, on this one at the same time. */
static bool run_on_other_thread(struct task *task, struct task *beside) {
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run_task, task);
    if (errno != 0)
        return false;
    if (beside != NULL)
        run_task(beside);
    pthread_join(thread, NULL);
    return true;
}

static bool run_together(struct task *task, struct rb_context *other_context) {
    _Atomic unsigned arrivals = 0;
    struct task other = {other_context, task->request, &arrivals};
    task->arrivals = &arrivals;
    const bool ran = rb_tensors_save(&other_context->tensors) && run_on_other_thread(&other, task);
    task->arrivals = NULL;
    if (task->reply.kind == RB_REPLY_OK && task->reply.fp_mode[0] == '\0' &&
        task->reply.abi_breach[0] == '\0')
        task->reply = other.reply;
    return ran;
}

/* Does the untimed preparation for a request. False, with errno set, if that fails. */
static bool get_ready(struct task *task) {
    const struct rb_request *request = task->request;
    struct rb_tensors *tensors = &task->context->tensors;
    switch (request->op) {
    case RB_OP_OPEN:
        if (request->open.address_seed != 0) {
            rb_heap_shift(request->open.address_seed & UINT16_MAX);
            rb_mappings_shift(request->open.address_seed >> 16);
        }
        return true;
    case RB_OP_BIND:
        return rb_tensors_bind(tensors, request);
    case RB_OP_BACKWARD:
        rb_tensors_lock_forward_outputs(tensors, true);
        return true;
    case RB_OP_REPEAT:
    case RB_OP_TOGETHER:
        return rb_tensors_save(tensors);
    case RB_OP_ROUND:
        return rb_reserve(&call_times, RB_MOST_CALLS * sizeof(struct rb_call_time)) &&
               rb_tensors_save(tensors) && rb_tensors_map_writable(tensors) &&
               (!request->round.cold || rb_evict_weights(tensors));
    case RB_OP_CLOSE:
        rb_check_other_threads_fp_mode(&task->reply);
        return true;
    default:
        return true;
    }
}

static void tidy_up(struct task *task) {
    const struct rb_request *request = task->request;
    struct rb_reply *reply = &task->reply;
    if (request->op == RB_OP_BACKWARD)
        rb_tensors_lock_forward_outputs(&task->context->tensors, false);
    /* Only a call shows which threads do the work, so they get their CPUs after it. A round does
     * this itself. */
    if (request->op == RB_OP_FORWARD || request->op == RB_OP_BACKWARD)
        rb_threads_spread();
    if (request->op == RB_OP_MEASURE && request->in_full)
        rb_check_other_threads_fp_mode(reply);
    /* The harness removes these files too, unless it is killed along with the worker. */
    if (request->op == RB_OP_OPEN || request->op == RB_OP_FORWARD)
        rb_remove_runtime_files(getpid());
    reply->opened_guards = rb_close_guard_pages();
    reply->heap_overrun = rb_heap_was_overrun();
    reply->has_started_threads = rb_has_started_threads();
    reply->wrote_inputs = task->context->tensors.wrote_inputs;
}

static bool carry_out(struct task *task, struct rb_context contexts[RB_MOST_CONTEXTS]) {
    if (!get_ready(task))
        return false;
    rb_threads_begin_hook();
    if (task->request->op == RB_OP_TOGETHER)
        return run_together(task, &contexts[1 - task->request->context]);
    if (task->request->on_other_thread)
        return run_on_other_thread(task, NULL);
    run_task(task);
    return true;
}

bool rb_serve(struct rb_context contexts[RB_MOST_CONTEXTS], const struct rb_request *request) {
    struct task task = {.context = &contexts[request->context], .request = request};
    struct rb_reply *reply = &task.reply;
    if (carry_out(&task, contexts)) {
        tidy_up(&task);
    } else {
        if (errno == ENOMEM)
            rb_note_refused_memory(0);
        reply->kind = RB_REPLY_BROKEN;
        (void)snprintf(reply->text, sizeof reply->text, "%s", strerror(errno));
    }
    rb_report_libraries();
    if (!rb_send(RB_CHANNEL_FD, reply, sizeof *reply))
        return false;
    if (request->op == RB_OP_SAMPLES)
        return rb_sampler_send();
    if (request->op != RB_OP_ROUND || reply->kind != RB_REPLY_OK)
        return true;
    if (!rb_send(RB_CHANNEL_FD, call_times.memory,
                 reply->round.calls * sizeof(struct rb_call_time)))
        return false;
    if (request->round.stays_busy)
        busy_calls.status = rb_stay_busy(task.context, &request->round, &busy_calls.why);
    return true;
}
