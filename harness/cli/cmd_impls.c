#include <stdio.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/job_flags.h"

enum rb_exit rb_command_impls(char **words, GError **error) {
    g_auto(rb_job_flags) flags = {0};
    const GOptionEntry table[] = {
        RB_LIST_FLAG("impl", &flags.impls, "A,B", "These instead of all that are installed"),
        RB_LIST_FLAG("env", &flags.env, "LABEL:VAR=VALUE", "Set for that implementation only"),
        {0},
    };
    g_auto(GStrv) named = rb_parse_flags(
        words, "[IMPLEMENTATION...]\n\nLists implementations with their versions and features.",
        (const GOptionEntry *[]){table, NULL}, error);
    if (named == NULL)
        return RB_EXIT_USAGE;
    g_auto(GStrv) listed = rb_job_flags_impls(&flags);
    g_auto(rb_job) job = {.plugins = rb_plugins_find(
                              (const char *const *)(named[0] != NULL ? named : listed), error)};
    if (!rb_job_load_plugins(&job, &flags, error))
        return RB_EXIT_USAGE;

    enum rb_exit status = RB_EXIT_OK;
    for (size_t i = 0; i < job.plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job.plugins, i);
        const struct rb_impl_record record = rb_plugin_record(plugin);
        printf("%s\n  path      %s\n", record.label, record.path);
        if (plugin->crashes_on_load) {
            printf("  broken    %s\n", record.version);
            status = RB_EXIT_WRONG;
        } else {
            printf("  version   %s\n  features  %s\n", record.version, record.features);
        }
    }
    return status;
}
