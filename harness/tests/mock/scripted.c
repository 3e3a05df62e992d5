/* The naive plugin, taking exactly as long as its variables say. Preloaded into its worker as well,
 * it replaces the clock there with one that only the plugin moves. Times are in seconds:
 *
 *   LOAD, OPEN, PLAN, WEIGHTS, CALL  what each takes
 *   TRANSFER, SYNCHRONISE given these, it has a device; the second follows a call alone
 *   FIRST_CALL, SECOND_CALL  more for those calls of a worker
 *   STALL, STALL_EVERY    more for one call in so many
 *   AT_RANDOM             if set, that call is drawn anew in each process
 *   AGEING                more for each call that the worker has made
 *   SCATTER               up to this much more for every call, drawn for each process
 *   NEW_LENGTHS           more for a call whose lengths are not the last one's
 *   COLD, COLD_CALLS      more after the worker was stopped, halving after so many calls
 *   REMEMBERED            instead of CALL, on an x that the worker has seen before
 *   STACK, HEAP           more, by how far into its page the stack or a block from plan lies
 *   CLOCK                 what reading the time takes
 *   CPUS                  CPU time over wall time
 *   REAL_SLEEP            really slept, in each of a few calls of the first timed worker to make
 * them */
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/rng.h"
#include "tests/mock/timed.h"

/* The pilot of a slow call ends before these. */
enum { FIRST_SLEEPING_CALL = 4, LAST_SLEEPING_CALL = 8, MOST_REMEMBERED = 4096 };

static int64_t now_ns, cpu_ns;
static unsigned calls;
static double heap_luck, process_luck;
static atomic_int calls_since_stop;

static double setting(const char *name, double otherwise) {
    const char *text = getenv(name);
    return text != NULL ? strtod(text, NULL) : otherwise;
}

static void spend(double seconds) {
    now_ns += llround(1e9 * seconds);
    cpu_ns += llround(1e9 * seconds * setting("CPUS", 1));
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_PROCESS_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock, time);
    spend(setting("CLOCK", 0));
    const int64_t ns = clock == CLOCK_MONOTONIC ? now_ns : cpu_ns;
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static uint64_t digest_of(const void *data, size_t bytes) {
    uint64_t digest = 1;
    for (size_t i = 0; i < bytes; i++)
        digest = (digest ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return digest;
}

static bool has_seen_x(const struct rb_call *call) {
    static uint64_t seen[MOST_REMEMBERED];
    const struct rb_problem *p = call->problem;
    const uint64_t digest =
        digest_of(rb_find(call, RB_X, 0, 0), p->seq * p->batch * p->input * sizeof(float));
    bool found = false;
    for (size_t i = 0; i < MOST_REMEMBERED; i++)
        found |= seen[i] == digest;
    seen[calls % MOST_REMEMBERED] = digest;
    return found;
}

static bool has_new_lengths(const struct rb_call *call) {
    static uint64_t last;
    const void *lengths = rb_find(call, RB_LENGTHS, 0, 0);
    const uint64_t before = last;
    last = lengths != NULL ? digest_of(lengths, call->problem->batch * sizeof(int32_t)) : 0;
    return before != 0 && last != before;
}

static void really_sleep(double seconds) {
    static bool is_first_worker;
    if (calls == FIRST_SLEEPING_CALL && seconds > 0 && is_timed_worker())
        is_first_worker = mknod("slept", S_IFREG | 0600, 0) == 0;
    if (is_first_worker && calls <= LAST_SLEEPING_CALL)
        usleep((useconds_t)(1e6 * seconds));
}

static double place_in_page(const void *address) {
    return (double)((uintptr_t)address % 4096) / 4096;
}

static enum rb_status open_context(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    spend(setting("OPEN", 0));
    srand48((long)rb_rng_new((uint64_t)getpid(), 0).state);
    process_luck = drand48();
    return naive_impl()->open(config, context, why);
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    spend(setting("PLAN", 1e-5));
    void *block = malloc(100000);
    heap_luck = place_in_page(block);
    free(block);
    return naive_impl()->plan(context, problem, why);
}

static enum rb_status weights(void *context, const struct rb_call *call, struct rb_reason *why) {
    spend(setting("WEIGHTS", 1e-5));
    return naive_impl()->weights != NULL ? naive_impl()->weights(context, call, why) : RB_OK;
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    calls++;
    const double remembered = setting("REMEMBERED", 0);
    spend(remembered > 0 && has_seen_x(call) ? remembered : setting("CALL", 2e-4));
    if (calls <= 2)
        spend(setting(calls == 1 ? "FIRST_CALL" : "SECOND_CALL", 0));
    const unsigned draw = setting("AT_RANDOM", 0) > 0 ? (unsigned)lrand48() : calls;
    if (draw % (unsigned)setting("STALL_EVERY", 1) == 0)
        spend(setting("STALL", 0));
    spend(setting("AGEING", 0) * calls + setting("SCATTER", 0) * process_luck);
    if (has_new_lengths(call))
        spend(setting("NEW_LENGTHS", 0));
    spend(ldexp(setting("COLD", 0), -(calls_since_stop++ / (int)setting("COLD_CALLS", 1))));
    spend(setting("STACK", 0) * place_in_page(__builtin_frame_address(0)));
    spend(setting("HEAP", 0) * heap_luck);
    really_sleep(setting("REAL_SLEEP", 0));
    return naive_impl()->forward(context, call, why);
}

static enum rb_status transfer(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    (void)call;
    (void)why;
    spend(setting("TRANSFER", 0));
    return RB_OK;
}

static enum rb_status synchronise(void *context, struct rb_reason *why) {
    static unsigned finished_calls;
    (void)context;
    (void)why;
    for (; finished_calls < calls; finished_calls++)
        spend(setting("SYNCHRONISE", 0));
    return RB_OK;
}

static void note_stop(int signal) {
    (void)signal;
    calls_since_stop = 0;
}

const struct rb_impl *rnnbench_impl(void) {
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = note_stop, .sa_flags = SA_RESTART}, NULL);
    spend(setting("LOAD", 0));
    static struct rb_impl table;
    table = *naive_impl();
    table.open = open_context;
    table.plan = plan;
    table.weights = weights;
    table.forward = forward;
    if (setting("TRANSFER", 0) > 0) {
        table.upload = table.download = transfer;
        table.synchronise = synchronise;
    }
    return &table;
}
