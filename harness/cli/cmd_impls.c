/* The impls command: lists implementations and what they claim. */
#include <stdio.h>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/job_setup.h"
#include "host/code_paths.h"

enum rb_exit rb_command_impls(rb_settings *settings, GError **error) {
    GStrv named = settings->arguments[0] != NULL ? settings->arguments : settings->impls;
    settings->job.plugins = rb_plugins_find((const char *const *)named, error);
    if (settings->job.plugins == NULL || !rb_load_job_plugins(settings, error))
        return RB_EXIT_USAGE;
    const GArray *plugins = settings->job.plugins;

    enum rb_exit status = RB_EXIT_OK;
    for (size_t i = 0; i < plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(plugins, i);
        const struct rb_impl_record record = rb_plugin_record(plugin);
        printf("%s\n  path      %s\n", record.label, record.path);
        if (plugin->crashes_on_load) {
            printf("  broken    %s\n", record.version);
            status = RB_EXIT_WRONG;
        } else {
            printf("  version   %s\n  features  %s\n", record.version, record.features);
            if (record.conventions != NULL)
                printf("  declares  %s\n", record.conventions);
            g_auto(GStrv) paths = rb_code_path_names(plugin);
            if (paths[0] != NULL)
                printf("  paths     %s\n", rb_intern_taking(g_strjoinv(" ", paths)));
            printf("  loads in  %s\n", rb_format_seconds(plugin->load_s).text);
        }
    }
    g_auto(GStrv) frameworks = rb_framework_names();
    g_autofree char *names = g_strjoinv(", ", frameworks);
    if (named == NULL && *names != '\0')
        printf("Only when named: %s\n", names);
    return status;
}
