#include "worker/calls.h"

#include <alloca.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "worker/eviction.h"
#include "worker/heap.h"
#include "worker/threads.h"
#include "worker/variation.h"

/* A call this much faster than the fastest so far shows that the caches were still filling. */
#define STILL_FALLING 0.98
/* The fall takes several calls, and noise may hide it in one or two. */
enum { STEADY_CALLS = 4 };

/* Addresses this far apart look alike to a first-level cache. */
enum { ALIASING_BYTES = 4096 };

enum { CLOCK_TRIALS = 4, READS_IN_TRIAL = 16 };

struct caller {
    struct rb_context *context;
    struct rb_call forward, backward;
    double last_sign_of_life;
    double clock_read_s;
    bool shares_cpu, cold;
};

static struct caller caller_for(struct rb_context *context) {
    return (struct caller){context, rb_context_call(context, RB_HOOK_FORWARD),
                           rb_context_call(context, RB_HOOK_BACKWARD), rb_now()};
}

/* How long the main thread has been ready without a CPU; negative if the kernel does not say. */
static double seconds_queued(void) {
    static int file = -1;
    if (file < 0)
        file = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
    char text[96] = "";
    const char *second = pread(file, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return second != NULL && text[0] != '0' ? 1e-9 * (double)strtoull(second, NULL, 10) : -1;
}

/* On a shared CPU this clock stands still while the other has it, but not while this one sleeps. */
static double read_clock(const struct caller *caller) {
    if (!caller->shares_cpu)
        return rb_now();
    for (;;) {
        const double queued = seconds_queued(), now = rb_now();
        if (seconds_queued() == queued)
            return now - queued;
    }
}

/* One read of the clock lies within any time that it gives: tens of nanoseconds, or microseconds
 * where it takes a system call. */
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

/* The deadline is for one call, however many came before it. */
static void give_sign_of_life(struct caller *caller) {
    const double now = rb_now();
    if (now - caller->last_sign_of_life < RB_HEARTBEAT_SECONDS)
        return;
    static const struct rb_reply notice = {.kind = RB_NOTICE_ALIVE};
    rb_send(RB_CHANNEL_FD, &notice, sizeof notice);
    caller->last_sign_of_life = now;
}

static enum rb_status time_pass(const struct caller *caller, enum rb_hook hook,
                                const struct rb_call *call, double *seconds,
                                struct rb_reason *why) {
    struct rb_context *context = caller->context;
    if (rb_context_upload(context, call, why) != RB_OK)
        return RB_FAILED;
    /* After the upload, which may touch what is to be cold. */
    if (caller->cold && hook == RB_HOOK_FORWARD)
        rb_evict_weights(&context->tensors);
    const double start = read_clock(caller);
    const enum rb_status status = rb_context_compute(context, hook, call, why);
    const double elapsed = read_clock(caller) - start;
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
    give_sign_of_life(caller);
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

__attribute__((noinline)) static enum rb_status
time_calls(struct rb_context *context, const struct rb_round *round, struct rb_round_totals *totals,
           struct rb_call_time times[RB_MOST_CALLS], struct rb_reason *why) {
    rb_heap_reset_peak();
    struct caller caller = caller_for(context);
    caller.clock_read_s = seconds_to_read_clock();
    caller.shares_cpu = round->shares_cpu;
    caller.cold = round->cold;
    struct rb_round_totals start = totals_now();
    const double first_start = start.wall_s;
    double fastest = INFINITY;
    *totals = (struct rb_round_totals){0};
    for (bool done = false; !done;) {
        if (round->lengths_seed != 0)
            totals->tokens += rb_redraw_lengths(context, round->lengths_seed + totals->calls);
        struct rb_call_time *time = &times[totals->calls++];
        const enum rb_status status = call_varied(&caller, time, why);
        if (status != RB_OK)
            return status;
        const double now = rb_now(), warmed_for = start.wall_s - first_start;
        if (warmed_for < round->most_warm_seconds && time->total_s < STILL_FALLING * fastest) {
            fastest = time->total_s;
            *totals = (struct rb_round_totals){0};
            start = totals_now();
            continue;
        }
        const bool is_warm =
            totals->calls >= STEADY_CALLS || now - first_start >= round->most_warm_seconds;
        done = totals->calls == round->most_calls ||
               (is_warm && totals->calls >= round->calls && now - start.wall_s >= round->seconds);
    }
    subtract(totals, &start);
    totals->works_alone =
        !rb_has_started_threads() && context->impl->synchronise == NULL && seconds_queued() >= 0;
    totals->busy_threads = rb_threads_spread();
    return RB_OK;
}

/* Where its stack starts in a page moves a kernel's time by up to 8%. Left to the process, that
 * would be luck for life, or follow from the length of its environment. ASan is kept out because
 * it would round the gap. */
__attribute__((no_sanitize_address)) enum rb_status
rb_time_round(struct rb_context *context, const struct rb_round *round,
              struct rb_round_totals *totals, struct rb_call_time times[RB_MOST_CALLS],
              struct rb_reason *why) {
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    __attribute__((unused)) char *volatile gap =
        alloca(1 + (here - round->stack_offset) % ALIASING_BYTES);
    return time_calls(context, round, totals, times, why);
}

enum rb_status rb_run_on(struct rb_context *context, const struct rb_round *round,
                         struct rb_reason *why) {
    struct caller caller = caller_for(context);
    caller.cold = round->cold;
    struct pollfd channel = {.fd = RB_CHANNEL_FD, .events = POLLIN};
    enum rb_status status = RB_OK;
    while (status == RB_OK && poll(&channel, 1, 0) == 0)
        status = call_varied(&caller, &(struct rb_call_time){0}, why);
    return status;
}
