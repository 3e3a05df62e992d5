/* The process that loads a plugin and calls it on the harness's behalf. Usage: worker PLUGIN */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "worker/fpmode.h"
#include "worker/heap.h"
#include "worker/load.h"
#include "worker/tensors.h"

static struct rb_impl impl;
static void *context;
static struct rb_problem problem;
static uint64_t weights_version;
static struct rb_usage usage_at_load;
static struct rb_call_time call_times[RB_MOST_CALLS];

static struct rb_call call_for(enum rb_hook hook) {
    struct rb_call call = {
        .size = sizeof call, .problem = &problem, .weights_version = weights_version};
    rb_tensors_for(hook, &call);
    return call;
}

static int64_t count_entries(const char *path) {
    DIR *folder = opendir(path);
    if (folder == NULL)
        return 0;
    int64_t count = 0;
    while (readdir(folder) != NULL)
        count++;
    closedir(folder);
    return count;
}

static struct rb_usage usage_since(const struct rb_usage *start, bool in_full) {
    struct rb_usage now;
    rb_heap_usage(&now);
    return (struct rb_usage){
        .heap_bytes = now.heap_bytes - start->heap_bytes,
        .peak_heap_bytes = now.peak_heap_bytes - start->heap_bytes,
        .mapped_bytes = rb_mapped_bytes() - start->mapped_bytes,
        .resident_bytes = in_full ? rb_resident_bytes() - start->resident_bytes : 0,
        .handles =
            count_entries("/proc/self/fd") + count_entries("/proc/self/task") - start->handles,
    };
}

/* The clock is read once per call, unless something has to happen between two calls. */
static enum rb_status run_calls(double seconds, size_t most, struct rb_reply *reply,
                                struct rb_reason *why) {
    const struct rb_call forward = call_for(RB_HOOK_FORWARD), backward = call_for(RB_HOOK_BACKWARD);
    const bool training = problem.pass == RB_TRAIN, restoring = rb_tensors_carry_over();
    enum rb_status status;
    size_t calls = 0;
    double now = rb_now();
    const double deadline = now + seconds;
    do {
        if (restoring) {
            rb_tensors_restore();
            now = rb_now();
        }
        const double start = now;
        status = impl.forward(context, &forward, why);
        now = rb_now();
        call_times[calls].forward_s = now - start;
        if (training && status == RB_OK) {
            status = impl.backward(context, &backward, why);
            now = rb_now();
        }
        call_times[calls++].total_s = now - start;
    } while (status == RB_OK && now < deadline && calls < most);
    reply->round.calls = calls;
    return status;
}

static enum rb_status run_round(const struct rb_round *round, struct rb_reply *reply,
                                struct rb_reason *why) {
    enum rb_status status = round->warm_up ? run_calls(0, 1, reply, why) : RB_OK;
    rb_heap_reset_peak();
    const uint64_t allocations = rb_heap_own_allocations();
    if (status == RB_OK)
        status = run_calls(round->seconds, round->calls, reply, why);
    reply->round.own_allocations = rb_heap_own_allocations() - allocations;
    return status;
}

static enum rb_status run_backward(struct rb_reason *why) {
    const struct rb_call call = call_for(RB_HOOK_BACKWARD);
    rb_tensors_lock_forward_outputs(true);
    const enum rb_status status = impl.backward(context, &call, why);
    rb_tensors_lock_forward_outputs(false);
    return status;
}

static struct rb_report ask_for_report(void) {
    struct rb_report report = {.size = sizeof report};
    if (impl.report != NULL)
        impl.report(context, &report);
    report.kernel[sizeof report.kernel - 1] = '\0';
    return report;
}

/* Gives the bytes that the plugin freed. */
static int64_t close_context(void) {
    struct rb_usage before, after;
    rb_heap_usage(&before);
    rb_count_unmapped(true);
    if (impl.close != NULL)
        impl.close(context);
    context = NULL;
    rb_heap_usage(&after);
    return before.heap_bytes - after.heap_bytes + rb_count_unmapped(false);
}

static enum rb_status call_plugin(const struct rb_request *request, struct rb_reply *reply,
                                  struct rb_reason *why) {
    switch (request->op) {
    case RB_OP_OPEN: {
        const struct rb_config config = {.size = sizeof config, .threads = request->open.threads};
        rb_heap_set_dirty(request->open.dirty_heap);
        return impl.open != NULL ? impl.open(&config, &context, why) : RB_OK;
    }
    case RB_OP_PLAN:
        problem = request->plan;
        return impl.plan != NULL ? impl.plan(context, &problem, why) : RB_OK;
    case RB_OP_WEIGHTS: {
        weights_version = request->weights_version;
        const struct rb_call call = call_for(RB_HOOK_WEIGHTS);
        return impl.weights != NULL ? impl.weights(context, &call, why) : RB_OK;
    }
    case RB_OP_FORWARD: {
        const struct rb_call call = call_for(RB_HOOK_FORWARD);
        return impl.forward(context, &call, why);
    }
    case RB_OP_BACKWARD:
        return run_backward(why);
    case RB_OP_ROUND:
        return run_round(&request->round, reply, why);
    case RB_OP_MEASURE:
        if (request->in_full)
            reply->measured.report = ask_for_report();
        reply->measured.usage = usage_since(&usage_at_load, request->in_full);
        return RB_OK;
    case RB_OP_CLOSE:
        reply->closed.report = ask_for_report();
        reply->closed.freed_bytes = close_context();
        return RB_OK;
    case RB_OP_BIND:
        break;
    }
    return RB_OK;
}

static struct rb_reply answer(const struct rb_request *request) {
    struct rb_reply reply = {0};
    if ((request->op == RB_OP_BIND && !rb_tensors_bind(request)) ||
        (request->op == RB_OP_ROUND && !rb_tensors_save())) {
        reply.kind = RB_REPLY_BROKEN;
        (void)snprintf(reply.text, sizeof reply.text, "%s", strerror(errno));
        return reply;
    }

    struct rb_reason why = {"it gave no reason"};
    const double start = rb_now();
    const enum rb_status status = call_plugin(request, &reply, &why);
    rb_check_fp_mode(&reply);
    reply.heap_overrun = rb_heap_was_overrun();
    reply.seconds = rb_now() - start;
    if (status != RB_OK) {
        const bool declined = status == RB_DECLINED && request->op == RB_OP_PLAN;
        reply.kind = declined ? RB_REPLY_DECLINED : RB_REPLY_FAILED;
        (void)snprintf(reply.text, sizeof reply.text, "%.*s", (int)sizeof why.text, why.text);
    }
    return reply;
}

/* SIGKILL, because a stopped process handles nothing else. */
static void die_with_parent(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* A plugin's child must neither answer for the worker nor hide its death. */
static void cut_off_child(void) {
    close(RB_CHANNEL_FD);
    die_with_parent();
}

int main(int argc, char **argv) {
    if (argc != 2 || fcntl(RB_CHANNEL_FD, F_SETFD, FD_CLOEXEC) != 0) {
        (void)fputs("This program is started by rnnbench.\n", stderr);
        return 2;
    }
    die_with_parent();
    pthread_atfork(NULL, NULL, cut_off_child);
    /* Shrinking a crash would otherwise leave dozens of core files. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The worker is always killed, so nothing that a plugin prints may wait in a buffer. */
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    rb_tensors_report_faults();

    struct rb_reply reply = {0};
    rb_load_plugin(argv[1], &impl, &reply);
    rb_check_fp_mode(&reply);
    usage_at_load = usage_since(&usage_at_load, true);
    bool connected = rb_send(RB_CHANNEL_FD, &reply, sizeof reply);

    struct rb_request request;
    while (connected && rb_receive(RB_CHANNEL_FD, &request, sizeof request)) {
        reply = answer(&request);
        connected = rb_send(RB_CHANNEL_FD, &reply, sizeof reply);
        if (connected && request.op == RB_OP_ROUND && reply.kind == RB_REPLY_OK)
            connected = rb_send(RB_CHANNEL_FD, call_times, reply.round.calls * sizeof *call_times);
    }
    _exit(0);
}
