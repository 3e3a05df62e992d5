/* Another plugin, at $INNER_PLUGIN, with known regressions:
 *   EXTRA_WORK        work after each pass, for this share of its own time (0.05 is 5%)
 *   STALL=N:F         every Nth forward pass takes F times as long
 *   EXTRA_PLAN_MS, EXTRA_WEIGHTS_MS, EXTRA_FIRST_MS, EXTRA_LENGTHS_MS
 *                     in plan, in weights, in the first call, and whenever the lengths change
 *   EXTRA_BYTES       held by each context, and declared unless EXTRA_HIDDEN is set */
#include <dlfcn.h>
#include <rnnbench.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* If two readings of the clock are this far apart, something else had the CPU. */
#define OFF_CPU_SECONDS 50e-6

static const struct rb_impl *inner;
static double extra_work, first_ms, lengths_ms, stall_factor;
static size_t stall_period;
static size_t extra_bytes;
static void *volatile ballast;

static double setting(const char *name) {
    const char *text = getenv(name);
    return text != NULL ? strtod(text, NULL) : 0;
}

static enum rb_status open_context(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    ballast = calloc(extra_bytes + 1, 1);
    return inner->open(config, context, why);
}

/* The same work however busy the CPU is. The thread's own clock would not do: two readings are
 * system calls, and add 3% to a call of 60 us. */
static void work_for(double seconds) {
    for (double last_s = rb_now(); seconds > 0;) {
        const double now = rb_now();
        if (now - last_s < OFF_CPU_SECONDS)
            seconds -= now - last_s;
        last_s = now;
    }
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    work_for(1e-3 * setting("EXTRA_PLAN_MS"));
    return inner->plan(context, problem, why);
}

static enum rb_status weights(void *context, const struct rb_call *call, struct rb_reason *why) {
    work_for(1e-3 * setting("EXTRA_WEIGHTS_MS"));
    return inner->weights != NULL ? inner->weights(context, call, why) : RB_OK;
}

static bool has_new_lengths(const struct rb_call *call) {
    static uint64_t last_digest;
    const int32_t *lengths = rb_find(call, RB_LENGTHS, 0, 0);
    uint64_t digest = 0;
    for (size_t row = 0; lengths != NULL && row < call->problem->batch; row++)
        digest = digest * 1000003 + (uint64_t)lengths[row];
    const bool changed = digest != last_digest;
    last_digest = digest;
    return changed;
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    static size_t calls;
    const double start = rb_now();
    const enum rb_status status = inner->forward(context, call, why);
    const double own_s = rb_now() - start;
    work_for(extra_work * own_s);
    if (++calls == 1)
        work_for(1e-3 * first_ms);
    if (stall_period > 0 && calls % stall_period == 0)
        work_for((stall_factor - 1) * own_s);
    if (lengths_ms > 0 && has_new_lengths(call))
        work_for(1e-3 * lengths_ms);
    return status;
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    const double start = rb_now();
    const enum rb_status status = inner->backward(context, call, why);
    work_for(extra_work * (rb_now() - start));
    return status;
}

static void report(const void *context, struct rb_report *held) {
    inner->report(context, held);
    held->scratch_bytes += getenv("EXTRA_HIDDEN") == NULL ? extra_bytes : 0;
}

static void close_context(void *context) {
    free(ballast);
    inner->close(context);
}

const struct rb_impl *rnnbench_impl(void) {
    const char *path = getenv("INNER_PLUGIN");
    void *library = path != NULL ? dlopen(path, RTLD_NOW) : NULL;
    void *symbol = library != NULL ? dlsym(library, "rnnbench_impl") : NULL;
    if (symbol == NULL)
        return NULL;
    const struct rb_impl *(*entry)(void);
    memcpy(&entry, &symbol, sizeof entry);
    inner = entry();
    extra_work = setting("EXTRA_WORK");
    first_ms = setting("EXTRA_FIRST_MS");
    lengths_ms = setting("EXTRA_LENGTHS_MS");
    const char *stall = getenv("STALL");
    if (stall != NULL && strchr(stall, ':') != NULL) {
        stall_period = strtoul(stall, NULL, 10);
        stall_factor = strtod(strchr(stall, ':') + 1, NULL);
    }
    extra_bytes = (size_t)setting("EXTRA_BYTES");

    static struct rb_impl table;
    table = *inner;
    table.open = open_context;
    table.features &= ~RB_FEATURE_CONCURRENT;
    table.plan = plan;
    table.weights = weights;
    table.forward = forward;
    table.backward = backward;
    table.report = report;
    table.close = close_context;
    return &table;
}
