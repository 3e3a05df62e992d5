/* The run and check commands. */
#include <stdio.h>

#include "base/text.h"
#include "cli/cmd_report.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/job_setup.h"
#include "cli/variants_setup.h"
#include "job/coverage.h"
#include "job/run.h"

static const char *new_result_path(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    const char *path = rb_intern_printf("results/run-%s.jsonl", stamp);
    for (unsigned number = 2; g_file_test(path, G_FILE_TEST_EXISTS); number++)
        path = rb_intern_printf("results/run-%s-%u.jsonl", stamp, number);
    return path;
}

static bool baseline_is_a_plugin(const rb_settings *settings, GError **error) {
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (size_t i = 0; i < settings->job.plugins->len; i++)
        g_ptr_array_add(labels, (void *)rb_plugin_at(settings->job.plugins, i)->label);
    return rb_baseline_is_among(settings, labels, error);
}

static bool set_up(rb_settings *settings, bool timing, GError **error) {
    rb_job *job = &settings->job;
    const bool configured = rb_configure_job(settings, timing ? RB_TASK_RUN : RB_TASK_CHECK, error);
    if (timing && job->out == NULL)
        job->out = new_result_path();
    if (!configured)
        return false;
    job->plugins_were_named = settings->impls != NULL;
    job->plugins = rb_plugins_find((const char *const *)settings->impls, error);
    if (job->plugins == NULL || !baseline_is_a_plugin(settings, error) ||
        !rb_load_job_plugins(settings, error))
        return false;
    const bool has_no_cases = !timing && settings->arguments[0] == NULL &&
                              settings->benchdnn == NULL && settings->random_cases == 0;
    const bool gets_corners = has_no_cases && !job->battery && rb_asks_for_emulation(settings);
    job->battery |= has_no_cases;
    const bool loaded = gets_corners   ? rb_load_emulated_corners(settings, error)
                        : job->battery ? rb_load_job_battery(settings, error)
                                       : rb_load_job_cases(settings, settings->arguments, error);
    return loaded && (timing || rb_load_job_variants(settings, !has_no_cases, error)) &&
           rb_withdraw_outputs(settings, error);
}

enum rb_exit rb_command_run_or_check(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    const bool timing = settings->verb == RB_VERB_RUN;
    if (!set_up(settings, timing, error)) {
        rb_leave_empty_run(job->out);
        return RB_EXIT_USAGE;
    }

    g_autoptr(rb_results) results = rb_job_run(job, error);
    if (results == NULL || !rb_write_job_reports(settings, results, error))
        return RB_EXIT_HARNESS;
    (void)fflush(stdout); /* So that the lines below come last in a log. */
    if (timing)
        fprintf(stderr, "results are in %s\n", job->out);
    if (job->battery)
        rb_print_coverage(job, results, settings->details);
    rb_suggest_fitted_battery(job, results);
    return rb_summarize(results).exit;
}
