/* Another plugin with a known regression. $INNER_PLUGIN is that plugin's path; after each call come
 * arithmetic for $EXTRA_WORK of the call's own time (0.05 is 5%), and each context holds
 * $EXTRA_BYTES more, which it declares unless $EXTRA_HIDDEN is set. */
#include <dlfcn.h>
#include <rnnbench.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

static const struct rb_impl *inner;
static double extra_work;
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

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    const double start = rb_now();
    const enum rb_status status = inner->forward(context, call, why);
    const double end = rb_now();
    for (volatile double sum = 0; rb_now() < end + extra_work * (end - start);)
        sum = sum * 0.5 + 1;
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
    extra_bytes = (size_t)setting("EXTRA_BYTES");

    static struct rb_impl table;
    table = *inner;
    table.open = open_context;
    table.forward = forward;
    table.report = report;
    table.close = close_context;
    return &table;
}
