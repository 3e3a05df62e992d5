/* The exec command: loads one plugin and one case, and hands them to cli/exec.c. */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/exec.h"
#include "cli/job_setup.h"

static bool has_one_of_each(const rb_job *job, GError **error) {
    if (job->cases->len != 1)
        return rb_bad_input(error, "exec runs one case, and these are %u", job->cases->len);
    return job->threads->len == 1 || rb_bad_input(error, "exec takes one number of threads");
}

enum rb_exit rb_command_exec(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    if (g_strv_length(settings->arguments) < 2) {
        (void)rb_bad_input(error, "exec needs an implementation and a case");
        return RB_EXIT_USAGE;
    }
    job->plugins = rb_plugins_find((const char *[]){settings->arguments[0], NULL}, error);
    if (job->plugins == NULL || !rb_give_plugins_settings(settings, error) ||
        !rb_load_job_cases(settings, settings->arguments + 1, error) ||
        !has_one_of_each(job, error))
        return RB_EXIT_USAGE;
    return rb_exec(job, settings->calls, error);
}
