/* Turns each operation on a session into requests to its worker, and replies into failures. */
#include "host/session.h"

#include <string.h>

#include "base/clock.h"
#include "base/cpu_set.h"
#include "base/size.h"
#include "host/command.h"
#include "host/fork_servers.h"

#define LOAD_TIMEOUT 60

rb_session rb_session_for(const struct rb_plugin *plugin, rb_arena *arena, enum rb_purpose purpose,
                          uint32_t threads) {
    return (rb_session){.plugin = plugin, .arena = arena, .purpose = purpose, .threads = threads};
}

rb_session rb_session_beside(rb_session *owner, rb_arena *arena) {
    rb_session session = rb_session_for(owner->plugin, arena, owner->purpose, owner->threads);
    session.timeout = owner->timeout;
    session.guards = owner->guards;
    session.owner = owner;
    return session;
}

static struct rb_process *process_of(rb_session *session) {
    return session->owner != NULL ? &session->owner->process : &session->process;
}

/* The worker's other context may have ended the worker, and this context with it. */
static void forget_lost_context(rb_session *session) {
    if (session->context_pid == process_of(session)->pid)
        return;
    session->context_pid = process_of(session)->pid;
    session->bound_serial = 0;
    memset(&session->context, 0, sizeof session->context);
}

static void end_worker(rb_session *session) {
    rb_process_kill(process_of(session));
    forget_lost_context(session);
    if (session->owner != NULL)
        forget_lost_context(session->owner);
}

void rb_session_end(rb_session *session) {
    forget_lost_context(session);
    if (session->owner == NULL || session->context.open)
        end_worker(session);
}

static bool check_fp_mode(rb_session *session, const char *activity, const struct rb_reply *reply) {
    session->flush_to_zero |= reply->flush_to_zero;
    return !session->guards.fp_mode || reply->fp_mode[0] == '\0' ||
           rb_fail(&session->failure, RB_CAUSE_FP_MODE, "%s %s", activity, reply->fp_mode);
}

/* Gives a crash a more exact cause if its address lies in the arena, or in an earlier hook's
 * arguments. */
static void explain_touch(rb_session *session, const char *activity) {
    const struct rb_crash *crash = &process_of(session)->crash;
    struct rb_failure *failure = &session->failure;
    const char *backtrace = failure->error.backtrace;
    if (crash->touched == RB_TOUCHED_OLD_ARGUMENT)
        rb_fail(failure, RB_CAUSE_WRONG,
                "%s used a problem, call or descriptor that an earlier hook was given; they die "
                "when the hook returns, so keep a copy",
                activity);
    else if (crash->touched == RB_TOUCHED_ARENA && crash->context != (session->owner != NULL))
        rb_fail(failure, RB_CAUSE_WRONG, "%s touched the other context's memory", activity);
    else if (crash->touched == RB_TOUCHED_ARENA)
        rb_arena_explain_fault(session->arena, crash->address, activity, failure);
    failure->error.backtrace = backtrace;
}

/* Always returns false. Once the machine has refused a worker something, any failure may follow
 * from that. */
static bool give_up(rb_session *session) {
    const char *refused = process_of(session)->refused;
    if (refused != NULL)
        rb_fail(&session->failure, RB_CAUSE_HARNESS,
                "the machine refused %s %s, so it cannot be judged here (%s)",
                session->plugin->label, refused, session->failure.error.message);
    end_worker(session);
    return false;
}

static bool await(rb_session *session, const char *activity, double timeout,
                  struct rb_reply *reply) {
    struct rb_failure *failure = &session->failure;
    process_of(session)->code = session->plugin->code;
    if (!rb_process_await(process_of(session), timeout, activity, reply, failure)) {
        explain_touch(session, activity);
        if (!session->guards.inputs)
            rb_arena_distrust_inputs(session->arena);
        return give_up(session);
    }
    session->has_started_threads |= reply->has_started_threads;
    session->left_upper_halves |= session->guards.abi && reply->left_upper_halves;
    session->opened_guards |= reply->opened_guards;
    /* This comes before the status: a hook that broke the calling convention may have returned
     * garbage. */
    if (session->guards.abi && reply->abi_breach[0] != '\0')
        return rb_fail(failure, RB_CAUSE_ABI, "%s", reply->abi_breach);
    if (reply->wrote_inputs)
        rb_arena_distrust_inputs(session->arena);
    switch (reply->kind) {
    case RB_REPLY_OK:
        return true;
    case RB_REPLY_DECLINED:
        rb_fail(failure, RB_CAUSE_DECLINED, "%s", reply->text);
        return process_of(session)->refused != NULL && give_up(session);
    case RB_REPLY_BROKEN:
        rb_fail(failure, RB_CAUSE_HARNESS, "the worker cannot go on: %s", reply->text);
        return give_up(session);
    default:
        rb_fail(failure, RB_CAUSE_WRONG, "%s failed: %s", activity, reply->text);
        failure->error.backtrace = process_of(session)->traceback;
        return give_up(session);
    }
}

/* A send that fails needs no handling: waiting for the reply finds out what happened. */
static void send_request(rb_session *session, struct rb_request request) {
    const int channel = process_of(session)->channel;
    request.context = session->owner != NULL;
    request.on_other_thread = session->on_other_thread;
    rb_send(channel, &request, sizeof request);
    if (request.op == RB_OP_BIND)
        rb_send(channel, session->arena->bindings, request.bind.count * sizeof(struct rb_binding));
}

static bool take_reply(rb_session *session, const char *hook, double timeout,
                       struct rb_reply *reply) {
    if (!await(session, hook, timeout, reply) || !check_fp_mode(session, hook, reply))
        return false;
    return !session->guards.bounds || !reply->heap_overrun ||
           rb_fail(&session->failure, RB_CAUSE_OUT_OF_BOUNDS,
                   "%s freed a block of the heap that had been written past its end", hook);
}

static bool ask(rb_session *session, const char *hook, const struct rb_request *request,
                struct rb_reply *reply) {
    send_request(session, *request);
    return take_reply(session, hook, session->timeout, reply);
}

/* A worker sends heartbeats only between calls, so the wait allows the timeout for each hook of one
 * call. */
static bool take_reply_to_calls(rb_session *session, struct rb_reply *reply) {
    const bool training = session->context.problem.pass == RB_TRAIN;
    return take_reply(session, training ? "forward or backward" : "forward",
                      (training ? 2 : 1) * session->timeout + RB_HEARTBEAT_SECONDS, reply);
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

static bool is_placed_by_worker(const rb_session *session) {
    return session->cpus != NULL && !rb_settings_place_threads(session->plugin->env);
}

static rb_command command_of(const rb_session *session) {
    g_autoptr(GString) cpus = g_string_new(NULL);
    for (size_t i = 0; is_placed_by_worker(session) && i < session->threads; i++)
        g_string_append_printf(cpus, "%s%zu", i > 0 ? " " : "", session->cpus[i]);
    rb_command command = rb_worker_command(session->plugin, session->threads,
                                           session->purpose == RB_FOR_CHECKS, cpus->str);
    if (session->small_pages)
        command.environment = g_environ_setenv(command.environment, RB_SMALL_PAGES, "1", TRUE);
    return command;
}

static double load_timeout(const rb_session *session) {
    const double own = session->plugin->load_timeout;
    return own > 0 ? own : MAX(LOAD_TIMEOUT, session->timeout);
}

static bool await_hello(rb_session *session) {
    session->hello.kind = RB_REPLY_OK;
    if (await(session, "loading the plugin", load_timeout(session), &session->hello))
        return true;
    if (session->hello.kind == RB_REPLY_FAILED && session->failure.cause != RB_CAUSE_HARNESS)
        rb_fail(&session->failure, RB_CAUSE_NOT_A_PLUGIN, "%s",
                session->process.traceback != NULL
                    ? rb_intern_printf("\n%s", session->process.traceback)
                    : session->hello.text);
    return false;
}

static bool fork_worker(rb_session *session, const rb_command *command) {
    return rb_fork_from_server(command, load_timeout(session), &session->process, &session->load_s);
}

static bool fork_or_spawn(rb_session *session) {
    g_auto(rb_command) command = command_of(session);
    if (fork_worker(session, &command))
        return await_hello(session);
    const double start = rb_now();
    if (!rb_process_spawn(&session->process, &command, &session->failure) ||
        !rb_process_greet(&session->process, &command, MAX(load_timeout(session), LOAD_TIMEOUT),
                          &session->failure) ||
        !await_hello(session))
        return false;
    session->load_s = rb_now() - start;
    if (!session->hello.loaded.is_fork_server)
        return true;
    rb_keep_fork_server(&command, &session->process, session->load_s);
    if (fork_worker(session, &command))
        return await_hello(session);
    return rb_fail(&session->failure, RB_CAUSE_HARNESS, "cannot fork a worker for %s",
                   session->plugin->label);
}

/* A runtime that places its own threads does so within the mask that its process inherits. */
static bool start_worker(rb_session *session) {
    if (session->cpus == NULL || is_placed_by_worker(session))
        return fork_or_spawn(session);
    const struct rb_cpu_set before = rb_own_affinity();
    struct rb_cpu_set team = {0};
    for (size_t i = 0; i < session->threads; i++)
        rb_cpu_set_add(&team, session->cpus[i]);
    rb_set_affinity(0, &team);
    const bool started = fork_or_spawn(session);
    rb_set_affinity(0, &before);
    return started;
}

bool rb_session_join(rb_session *session, pid_t worker, int channel) {
    session->process = (struct rb_process){worker, channel, .in_foreground = true};
    return await_hello(session);
}

bool rb_session_start(rb_session *session) {
    rb_session *owner = session->owner != NULL ? session->owner : session;
    if (owner->process.pid == 0 && !start_worker(owner)) {
        session->failure = owner->failure;
        return false;
    }
    forget_lost_context(owner);
    forget_lost_context(session);
    return true;
}

static bool open_context(rb_session *session) {
    struct rb_request request = {
        .op = RB_OP_OPEN,
        .open = {session->threads, session->purpose == RB_FOR_CHECKS, session->address_seed}};
    if (session->plugin->code_path != NULL)
        g_strlcpy(request.open.path, session->plugin->code_path, sizeof request.open.path);
    session->context.open = rb_session_start(session) &&
                            check_fp_mode(session, "loading the plugin", &session->hello) &&
                            call_hook(session, "open", request, &session->open_s);
    return session->context.open;
}

bool rb_session_plan(rb_session *session, const struct rb_problem *problem) {
    forget_lost_context(session);
    if (!session->context.open && !open_context(session))
        return false;
    const struct rb_request request = {.op = RB_OP_PLAN, .plan = *problem};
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
    forget_lost_context(session);
    if (!(session->context.planned &&
          rb_same_problem(&session->context.problem, &arena->problem)) &&
        !rb_session_plan(session, &arena->problem))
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

bool rb_session_repeat(rb_session *session, size_t calls) {
    struct rb_reply reply;
    send_request(session, (struct rb_request){.op = RB_OP_REPEAT, .calls = calls});
    if (!take_reply_to_calls(session, &reply))
        return false;
    session->own_allocations = reply.own_allocations;
    return true;
}

bool rb_session_together(rb_session *session, rb_session *other, size_t calls) {
    g_assert(process_of(session) == process_of(other) && other->context.has_weights);
    struct rb_reply reply;
    session->context.weights_version++;
    other->context.weights_version++;
    send_request(session, (struct rb_request){.op = RB_OP_TOGETHER, .calls = calls});
    return take_reply_to_calls(session, &reply);
}

void rb_session_begin_round(rb_session *session, const struct rb_round *round) {
    send_request(session, (struct rb_request){.op = RB_OP_ROUND, .round = *round});
}

GArray *rb_session_finish_round(rb_session *session, struct rb_round_totals *totals) {
    struct rb_reply reply;
    if (!take_reply_to_calls(session, &reply))
        return NULL;
    *totals = reply.round;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(struct rb_call_time));
    if (totals->calls > 0 && totals->calls <= RB_MOST_CALLS &&
        rb_receive(session->process.channel, g_array_set_size(times, (guint)totals->calls)->data,
                   totals->calls * sizeof(struct rb_call_time)))
        return g_steal_pointer(&times);
    rb_fail(&session->failure, RB_CAUSE_CRASH, "the worker died between two calls");
    return NULL;
}

bool rb_session_end_busy_calls(rb_session *session) {
    struct rb_reply reply;
    send_request(session, (struct rb_request){.op = RB_OP_END_BUSY_CALLS});
    return take_reply_to_calls(session, &reply);
}

bool rb_session_kernel(rb_session *session, const char **kernel) {
    struct rb_reply reply;
    if (!ask(session, "report", &(struct rb_request){.op = RB_OP_REPORT}, &reply))
        return false;
    const char *name = reply.measured.report.kernel;
    *kernel = *name != '\0' ? rb_intern(name) : NULL;
    return true;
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

bool rb_session_ask_for_samples(rb_session *session) {
    return call_hook(session, "the worker", (struct rb_request){.op = RB_OP_SAMPLES}, NULL);
}

uint64_t rb_declared_bytes(const struct rb_report *report) {
    return rb_size_sum(report->weights_bytes, report->scratch_bytes, report->workspace_bytes);
}

bool rb_session_close(rb_session *session, struct rb_closing_report *report) {
    *report = (struct rb_closing_report){0};
    forget_lost_context(session);
    if (!session->context.open)
        return true;
    memset(&session->context, 0, sizeof session->context);
    struct rb_reply reply;
    if (!ask(session, "close", &(struct rb_request){.op = RB_OP_CLOSE}, &reply))
        return false;
    report->declared_bytes = rb_declared_bytes(&reply.closed.report);
    report->freed_bytes = reply.closed.freed_bytes;
    return true;
}
