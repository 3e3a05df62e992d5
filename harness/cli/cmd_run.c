/* The run and check commands. */
#include <stdio.h>

#include "base/intern.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/job_flags.h"

static const char *new_result_path(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    const char *path = rb_intern_printf("results/run-%s.jsonl", stamp);
    for (unsigned number = 2; g_file_test(path, G_FILE_TEST_EXISTS); number++)
        path = rb_intern_printf("results/run-%s-%u.jsonl", stamp, number);
    return path;
}

static enum rb_exit sweep(enum rb_task task, const char *usage, char **words, GError **error) {
    g_auto(rb_job_flags) flags = {0};
    g_auto(rb_job) job = {.task = task};
    const GOptionEntry of_check[] = {
        RB_TEXT_FLAG("jobs", &flags.jobs, "N", "Cases at once (default: the CPUs, up to 8)"),
        {0},
    };
    g_auto(GStrv) case_words =
        rb_job_flags_parse(&flags, words, usage, task == RB_TASK_CHECK ? of_check : NULL, error);
    if (case_words == NULL || !rb_job_configure(&job, &flags, words, error))
        return RB_EXIT_USAGE;
    g_auto(GStrv) impls = rb_job_flags_impls(&flags);
    job.plugins = rb_plugins_find((const char *const *)impls, error);
    if (!rb_job_load_plugins(&job, &flags, error) ||
        !rb_job_load_cases(&job, &flags, case_words, error))
        return RB_EXIT_USAGE;

    if (task == RB_TASK_RUN && job.out == NULL)
        job.out = new_result_path();
    g_autoptr(rb_results) results = rb_job_run(&job, error);
    if (results == NULL || !rb_job_report(results, &flags, error))
        return RB_EXIT_HARNESS;
    if (task == RB_TASK_RUN && fflush(stdout) == 0)
        fprintf(stderr, "results are in %s\n", job.out);
    return rb_summarize(results).exit;
}

enum rb_exit rb_command_run(char **words, GError **error) {
    return sweep(RB_TASK_RUN,
                 "CASES...\n\nChecks, then times and records every case on every implementation.\n"
                 "Without --out, the results go to a new file in ./results.",
                 words, error);
}

enum rb_exit rb_command_check(char **words, GError **error) {
    return sweep(RB_TASK_CHECK, "CASES...\n\nChecks every case on every implementation.", words,
                 error);
}
