/* The naive plugin with code paths, as variables say:
 *
 *   PATHS        its list, with commas between the entries
 *   WRONG_ON     the path on which y is wrong; so it is wherever WRONG is set
 *   ONLY_HIDDEN  the one size that it takes
 *   KERNEL       the kernel that it reports, in place of its path's name */
#include "tests/mock/timed.h"

enum { MOST_PATHS = 8 };

static char kernel[32];
static bool is_wrong;

static enum rb_status open_on_path(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    const char *wrong_on = getenv("WRONG_ON"), *named = getenv("KERNEL");
    if (config->path == NULL)
        return rb_explain(why, RB_FAILED, "it was given no path");
    is_wrong = getenv("WRONG") != NULL || (wrong_on != NULL && rb_on_path(config, wrong_on));
    (void)snprintf(kernel, sizeof kernel, "%s", named != NULL ? named : config->path);
    return naive_impl()->open(config, context, why);
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    const char *only = getenv("ONLY_HIDDEN");
    if (only != NULL && problem->hidden != strtoul(only, NULL, 10))
        return rb_explain(why, RB_DECLINED, "its sizes are fixed");
    return naive_impl()->plan(context, problem, why);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    const enum rb_status status = naive_impl()->forward(context, call, why);
    if (is_wrong)
        *(float *)rb_find(call, RB_Y, 0, 0) += 1;
    return status;
}

static void report_kernel(const void *context, struct rb_report *report) {
    naive_impl()->report(context, report);
    (void)snprintf(report->kernel, sizeof report->kernel, "%s kernel", kernel);
}

const struct rb_impl *rnnbench_impl(void) {
    static char list[256];
    static const char *paths[MOST_PATHS + 1];
    const char *given = getenv("PATHS");
    (void)snprintf(list, sizeof list, "%s", given != NULL ? given : "wide,narrow,scalar");
    char *rest = list;
    for (size_t i = 0; i < MOST_PATHS; i++)
        paths[i] = strsep(&rest, ",");

    static struct rb_impl table;
    table = *naive_impl();
    table.features = RB_FEATURE_RNN_TANH;
    table.paths = paths;
    table.open = open_on_path;
    table.plan = plan;
    table.forward = forward;
    table.report = report_kernel;
    return &table;
}
