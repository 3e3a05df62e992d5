/* The timing loop: warm-up calls, timed calls, and what happens between them. */
#include "worker/calls.h"

#include <alloca.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "worker/eviction.h"
#include "worker/heap.h"
#include "worker/sampler.h"
#include "worker/threads.h"
#include "worker/variation.h"

/* Addresses this far apart look alike to a first-level cache. */
enum { ALIASING_BYTES = 4096 };

enum { CLOCK_TRIALS = 4, READS_IN_TRIAL = 16 };

struct caller {
    struct rb_context *context;
    struct rb_call forward, backward;
    double last_heartbeat, last_call_end;
    double clock_read_s;
    bool cold;
    uint64_t lengths_seed; /* Of the next call. */
    uint64_t allocations;  /* Within the timed hooks. */
};

static struct caller caller_for(struct rb_context *context) {
    return (struct caller){context, rb_context_call(context, RB_HOOK_FORWARD),
                           rb_context_call(context, RB_HOOK_BACKWARD), rb_now()};
}

/* The cost of reading the clock, which every measured time includes once: tens of nanoseconds, or
 * microseconds where it takes a system call. */
static double seconds_to_read_clock(void) {
    double least = INFINITY;
    for (int trial = 0; trial < CLOCK_TRIALS; trial++) {
        const double start = rb_now();
        for (int read = 1; read < READS_IN_TRIAL; read++)
            (void)rb_now();
        least = fmin(least, rb_now() - start);
    }
    return least / READS_IN_TRIAL;
}

/* Restarts the harness's timeout, which is for one call and not for the whole request. */
static void send_heartbeat(struct caller *caller) {
    const double now = caller->last_call_end = rb_now();
    if (now - caller->last_heartbeat < RB_HEARTBEAT_SECONDS)
        return;
    static const struct rb_reply notice = {.kind = RB_NOTICE_ALIVE};
    rb_send(RB_CHANNEL_FD, &notice, sizeof notice);
    caller->last_heartbeat = now;
}

static enum rb_status time_pass(struct caller *caller, enum rb_hook hook,
                                const struct rb_call *call, double *seconds,
                                struct rb_reason *why) {
    struct rb_context *context = caller->context;
    if (rb_context_upload(context, call, why) != RB_OK)
        return RB_FAILED;
    /* Eviction comes after the upload, which may touch what is to be cold. */
    if (caller->cold && hook == RB_HOOK_FORWARD)
        rb_evict_weights(&context->tensors);
    const uint64_t allocations = rb_heap_allocations();
    const double start = rb_now();
    atomic_store_explicit(&rb_sampler_in_hook, true, memory_order_relaxed);
    const enum rb_status status = rb_context_compute(context, hook, call, why);
    atomic_store_explicit(&rb_sampler_in_hook, false, memory_order_relaxed);
    const double elapsed = rb_now() - start;
    caller->allocations += rb_heap_allocations() - allocations;
    /* A call that is quicker than the clock still needs a time above zero. */
    *seconds = elapsed - fmin(caller->clock_read_s, elapsed / 2);
    return status == RB_OK ? rb_context_download(context, call, why) : status;
}

static enum rb_status call_once(struct caller *caller, struct rb_call_time *time,
                                struct rb_reason *why) {
    double backward_s = 0;
    caller->context->transfer_s = 0;
    enum rb_status status =
        time_pass(caller, RB_HOOK_FORWARD, &caller->forward, &time->forward_s, why);
    if (status == RB_OK && caller->context->problem.pass == RB_TRAIN)
        status = time_pass(caller, RB_HOOK_BACKWARD, &caller->backward, &backward_s, why);
    time->total_s = time->forward_s + backward_s;
    time->transfer_s = caller->context->transfer_s;
    send_heartbeat(caller);
    return status;
}

enum rb_status rb_repeat_calls(struct rb_context *context, size_t calls, struct rb_reason *why) {
    struct caller caller = caller_for(context);
    enum rb_status status = RB_OK;
    for (size_t call = 0; call < calls && status == RB_OK; call++) {
        rb_tensors_restore(&context->tensors);
        status = call_once(&caller, &(struct rb_call_time){0}, why);
    }
    return status;
}

static enum rb_status call_varied(struct caller *caller, struct rb_call_time *time,
                                  struct rb_reason *why) {
    static uint32_t pattern; /* Counts up, so that no two calls of a process get the same. */
    const struct rb_tensors *tensors = &caller->context->tensors;
    rb_nudge_inputs(tensors, ++pattern);
    const enum rb_status status = call_once(caller, time, why);
    rb_nudge_inputs(tensors, pattern);
    rb_tensors_restore(tensors);
    return status;
}

static enum rb_status call_in_burst(struct caller *caller, size_t calls, struct rb_call_time *time,
                                    struct rb_reason *why) {
    const struct rb_context *context = caller->context;
    const bool trains = context->problem.pass == RB_TRAIN;
    enum rb_status status = RB_OK;
    const double start = rb_now();
    for (size_t call = 0; call < calls && status == RB_OK; call++) {
        status = rb_context_compute(context, RB_HOOK_FORWARD, &caller->forward, why);
        if (status == RB_OK && trains)
            status = rb_context_compute(context, RB_HOOK_BACKWARD, &caller->backward, why);
        if (context->tensors.carried_bytes > 0)
            rb_tensors_restore(&context->tensors);
    }
    *time = (struct rb_call_time){.total_s = (rb_now() - start) / (double)calls};
    send_heartbeat(caller);
    return status;
}

/* The process's totals so far, to be subtracted from later ones. */
static struct rb_round_totals totals_now(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (struct rb_round_totals){
        .page_faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
        .context_switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
        .wall_s = rb_now(),
        .cpu_s = rb_clock_seconds(CLOCK_PROCESS_CPUTIME_ID),
    };
}

static void subtract(struct rb_round_totals *totals, const struct rb_round_totals *start) {
    const struct rb_round_totals end = totals_now();
    totals->page_faults = end.page_faults - start->page_faults;
    totals->context_switches = end.context_switches - start->context_switches;
    totals->wall_s = end.wall_s - start->wall_s;
    totals->cpu_s = end.cpu_s - start->cpu_s;
}

/* Makes up to `calls` calls, and leaves their number and their tokens in `totals`. */
static enum rb_status make_calls(struct caller *caller, const struct rb_round *round, size_t calls,
                                 struct rb_round_totals *totals, struct rb_call_time *times,
                                 struct rb_reason *why) {
    const struct rb_round_totals start = totals_now();
    enum rb_status status = RB_OK;
    *totals = (struct rb_round_totals){0};
    caller->allocations = 0;
    while (status == RB_OK && totals->calls < calls &&
           (totals->calls == 0 || caller->last_call_end - start.wall_s < round->most_seconds)) {
        if (round->lengths_seed != 0)
            totals->tokens += rb_redraw_lengths(caller->context, caller->lengths_seed++);
        struct rb_call_time *time = &times[totals->calls++];
        status = round->burst > 0 ? call_in_burst(caller, round->burst, time, why)
                                  : call_varied(caller, time, why);
    }
    subtract(totals, &start);
    totals->allocations = caller->allocations;
    return status;
}

__attribute__((noinline)) static enum rb_status
time_calls(struct rb_context *context, const struct rb_round *round, struct rb_round_totals *totals,
           struct rb_call_time *times, struct rb_reason *why) {
    /* The peak is reset, since what set-up held for a moment is not what the calls need. */
    if (!context->has_had_round)
        rb_heap_reset_peak();
    context->has_had_round = true;
    struct caller caller = caller_for(context);
    caller.clock_read_s = seconds_to_read_clock();
    caller.cold = round->cold;
    caller.lengths_seed = round->lengths_seed;
    enum rb_status status = make_calls(&caller, round, round->warm_up_calls, totals, times, why);
    double warm_up_s = 0;
    for (size_t call = 0; call < totals->calls; call++)
        warm_up_s += times[call].total_s;
    rb_sampler_start(RB_PHASE_CALLS);
    if (status == RB_OK)
        status = make_calls(&caller, round, round->calls, totals, times, why);
    rb_sampler_stop(RB_PHASE_CALLS);
    totals->warm_up_s = warm_up_s;
    totals->busy_threads = rb_threads_spread();
    return status;
}

/* Where its stack starts in a page moves a kernel's time by up to 8%. Left alone, that offset would
 * be fixed for the process's life, by chance or by the length of its environment, so each round
 * sets it. ASan is kept out because it would round the gap. */
__attribute__((no_sanitize_address)) enum rb_status
rb_time_round(struct rb_context *context, const struct rb_round *round,
              struct rb_round_totals *totals, struct rb_call_time *times, struct rb_reason *why) {
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    __attribute__((unused)) char *volatile gap =
        alloca(1 + (here - round->stack_offset) % ALIASING_BYTES);
    return time_calls(context, round, totals, times, why);
}

enum rb_status rb_stay_busy(struct rb_context *context, const struct rb_round *round,
                            struct rb_reason *why) {
    struct caller caller = caller_for(context);
    caller.cold = round->cold;
    struct pollfd channel = {.fd = RB_CHANNEL_FD, .events = POLLIN};
    enum rb_status status = RB_OK;
    while (status == RB_OK && poll(&channel, 1, 0) == 0)
        status = call_varied(&caller, &(struct rb_call_time){0}, why);
    return status;
}
