/* The exec command: loads one plugin and one case, and hands them to cli/exec.c. */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/exec.h"
#include "cli/job_setup.h"
#include "cli/variants_setup.h"
#include "host/emulation.h"
#include "host/loading.h"

static bool has_one_of_each(const rb_job *job, GError **error) {
    if (job->cases->len != 1)
        return rb_bad_input(error, "exec runs one case, and these are %u", job->cases->len);
    return job->threads->len == 1 || rb_bad_input(error, "exec takes one number of threads");
}

/* A debugger is to see the only load of the plugin, unless a named path has to be looked up. */
static bool find_code_path(const rb_job *job, GError **error) {
    struct rb_plugin *plugin = rb_plugin_at(job->plugins, 0);
    return plugin->names_code_path ? rb_plugins_load(job->plugins, 0, 0, error)
                                   : rb_find_worker(plugin, error);
}

enum rb_exit rb_command_exec(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    if (g_strv_length(settings->arguments) < 2) {
        (void)rb_bad_input(error, "exec needs an implementation and a case");
        return RB_EXIT_USAGE;
    }
    job->plugins = rb_plugins_find((const char *[]){settings->arguments[0], NULL}, error);
    if (job->plugins == NULL || !rb_may_emulate(settings, error) ||
        !rb_give_plugins_settings(settings, error) ||
        !rb_load_job_cases(settings, settings->arguments + 1, error) ||
        !has_one_of_each(job, error) || !find_code_path(job, error))
        return RB_EXIT_USAGE;
    return rb_exec(job, settings->calls, error);
}
