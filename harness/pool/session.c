#include "pool/session.h"

#include <string.h>

#include "base/size.h"

rb_session rb_session_for(const struct rb_plugin *plugin, rb_arena *arena, enum rb_purpose purpose,
                          uint32_t threads) {
    return (rb_session){.plugin = plugin, .arena = arena, .purpose = purpose, .threads = threads};
}

void rb_session_end(rb_session *session) {
    rb_process_kill(&session->process);
    session->bound_serial = 0;
    memset(&session->context, 0, sizeof session->context);
}

static GStrv worker_environment(const rb_session *session) {
    g_autofree char *threads = g_strdup_printf("%u", session->threads);
    GStrv environment = g_environ_setenv(g_get_environ(), "OMP_NUM_THREADS", threads, TRUE);
    /* Checks use more threads than there may be CPUs, where spinning is ruinous. */
    if (session->purpose == RB_FOR_CHECKS)
        environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", FALSE);
    for (size_t i = 0; i < session->plugin->env->len; i++) {
        g_auto(GStrv) setting = g_strsplit(session->plugin->env->pdata[i], "=", 2);
        environment = g_environ_setenv(environment, setting[0], setting[1], TRUE);
    }
    return environment;
}

static bool check_fp_mode(rb_session *session, const char *activity, const struct rb_reply *reply) {
    session->flush_to_zero |= reply->flush_to_zero;
    return !session->guards.fp_mode || reply->fp_mode[0] == '\0' ||
           rb_fail(&session->failure, RB_CAUSE_FP_MODE, "%s %s", activity, reply->fp_mode);
}

static bool await(rb_session *session, const char *activity, struct rb_reply *reply) {
    struct rb_failure *failure = &session->failure;
    if (!rb_process_await(&session->process, session->timeout, activity, reply, failure)) {
        rb_session_end(session);
        return false;
    }
    switch (reply->kind) {
    case RB_REPLY_OK:
        return true;
    case RB_REPLY_DECLINED:
        return rb_fail(failure, RB_CAUSE_DECLINED, "%s", reply->text);
    case RB_REPLY_FAULT:
        rb_arena_explain_fault(session->arena, reply->fault_offset, activity, failure);
        break;
    case RB_REPLY_BROKEN:
        rb_fail(failure, RB_CAUSE_HARNESS, "the worker cannot map the tensors: %s", reply->text);
        break;
    default:
        rb_fail(failure, RB_CAUSE_WRONG, "%s failed: %s", activity, reply->text);
    }
    rb_session_end(session);
    return false;
}

/* A send that fails needs no handling: waiting for the reply finds out what happened. */
static bool ask(rb_session *session, const char *hook, const struct rb_request *request,
                struct rb_reply *reply) {
    rb_send(session->process.channel, request, sizeof *request);
    if (request->op == RB_OP_BIND)
        rb_send(session->process.channel, session->arena->bindings,
                request->bind.count * sizeof(struct rb_binding));
    if (!await(session, hook, reply) || !check_fp_mode(session, hook, reply))
        return false;
    return !session->guards.bounds || !reply->heap_overrun ||
           rb_fail(&session->failure, RB_CAUSE_OUT_OF_BOUNDS,
                   "%s freed a block of the heap that had been written past its end", hook);
}

static bool call_hook(rb_session *session, const char *hook, struct rb_request request,
                      double *seconds) {
    struct rb_reply reply;
    if (!ask(session, hook, &request, &reply))
        return false;
    if (seconds != NULL)
        *seconds = reply.seconds;
    return true;
}

bool rb_session_start(rb_session *session) {
    if (session->process.pid != 0)
        return true;
    g_auto(GStrv) environment = worker_environment(session);
    session->hello.kind = RB_REPLY_OK;
    if (!rb_process_spawn(&session->process, session->plugin->path, environment, &session->failure))
        return false;
    if (await(session, "loading the plugin", &session->hello))
        return true;
    if (session->hello.kind == RB_REPLY_FAILED)
        rb_fail(&session->failure, RB_CAUSE_NOT_A_PLUGIN, "%s", session->hello.text);
    return false;
}

static bool open_context(rb_session *session) {
    const struct rb_request request = {
        .op = RB_OP_OPEN, .open = {session->threads, session->purpose == RB_FOR_CHECKS}};
    session->context.open = rb_session_start(session) &&
                            check_fp_mode(session, "loading the plugin", &session->hello) &&
                            call_hook(session, "open", request, &session->open_s);
    return session->context.open;
}

static bool plan(rb_session *session) {
    const struct rb_request request = {.op = RB_OP_PLAN, .plan = session->arena->problem};
    session->context.problem = request.plan;
    session->context.has_weights = false;
    session->context.planned = call_hook(session, "plan", request, &session->plan_s);
    return session->context.planned;
}

static bool bind_tensors(rb_session *session) {
    const rb_arena *arena = session->arena;
    const struct rb_request request = {
        .op = RB_OP_BIND,
        .bind = {.segment = arena->segment,
                 .arena_bytes = arena->bytes,
                 .count = arena->slots->len,
                 .margin = session->guards.bounds ? 0 : rb_arena_margin(),
                 .protect_inputs = session->guards.inputs},
    };
    session->bound_serial = arena->serial;
    return call_hook(session, "the worker", request, NULL);
}

static bool give_weights(rb_session *session) {
    const rb_arena *arena = session->arena;
    session->context.weights_version += session->context.weights_digest != arena->weights_digest;
    session->context.weights_digest = arena->weights_digest;
    session->context.parameter_serial = arena->parameter_serial;
    session->context.has_weights = true;
    const struct rb_request request = {.op = RB_OP_WEIGHTS,
                                       .weights_version = session->context.weights_version};
    return call_hook(session, "weights", request, &session->weights_s);
}

bool rb_session_prepare(rb_session *session) {
    const rb_arena *arena = session->arena;
    if (!session->context.open && !open_context(session))
        return false;
    if (!(session->context.planned &&
          rb_same_problem(&session->context.problem, &arena->problem)) &&
        !plan(session))
        return false;
    if (session->bound_serial != arena->serial && !bind_tensors(session))
        return false;
    return (session->context.has_weights &&
            session->context.weights_digest == arena->weights_digest &&
            session->context.parameter_serial == arena->parameter_serial) ||
           give_weights(session);
}

bool rb_session_forward(rb_session *session) {
    return call_hook(session, "forward", (struct rb_request){.op = RB_OP_FORWARD},
                     &session->forward_s);
}

bool rb_session_backward(rb_session *session) {
    return call_hook(session, "backward", (struct rb_request){.op = RB_OP_BACKWARD},
                     &session->backward_s);
}

size_t rb_session_round(rb_session *session, struct rb_round round,
                        struct rb_call_time times[RB_MOST_CALLS]) {
    const bool training = session->context.problem.pass == RB_TRAIN;
    struct rb_reply reply;
    if (!ask(session, training ? "forward or backward" : "forward",
             &(struct rb_request){.op = RB_OP_ROUND, .round = round}, &reply))
        return 0;
    const size_t calls = MIN(reply.round.calls, RB_MOST_CALLS);
    session->own_allocations = reply.round.own_allocations;
    if (calls > 0 && rb_receive(session->process.channel, times, calls * sizeof *times))
        return calls;
    rb_fail(&session->failure, RB_CAUSE_CRASH, "the worker died between two calls");
    return 0;
}

bool rb_session_measure(rb_session *session, struct rb_report *report, struct rb_usage *usage) {
    const struct rb_request request = {.op = RB_OP_MEASURE, .in_full = report != NULL};
    struct rb_reply reply;
    if (!ask(session, "report", &request, &reply))
        return false;
    *usage = reply.measured.usage;
    if (report != NULL)
        *report = reply.measured.report;
    return true;
}

uint64_t rb_declared_bytes(const struct rb_report *report) {
    return rb_sum(report->weights_bytes, report->scratch_bytes, report->workspace_bytes);
}

bool rb_session_close(rb_session *session, struct rb_holdings *holdings) {
    *holdings = (struct rb_holdings){0};
    if (!session->context.open)
        return true;
    memset(&session->context, 0, sizeof session->context);
    struct rb_reply reply;
    if (!ask(session, "close", &(struct rb_request){.op = RB_OP_CLOSE}, &reply))
        return false;
    holdings->declared_bytes = rb_declared_bytes(&reply.closed.report);
    holdings->freed_bytes = reply.closed.freed_bytes;
    return true;
}
