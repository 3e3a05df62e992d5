/* The commands that only list: cases, with the keys and suites in its help, and impls. */
#include <stdio.h>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/job_setup.h"
#include "host/code_paths.h"
#include "input/cases.h"
#include "model/keys.h"
#include "model/sizes.h"

static const char sizes_header[] =
    "case\tflops\tparameters\ttensor_bytes\tmxnet_workspace_14713\tmxnet_workspace\t"
    "mxnet_reserve\tmxnet_cache_14713\tmxnet_cache_15621";

static void print_sizes(const struct rb_case *c) {
    const struct rb_mxnet_sizes mxnet = rb_mxnet_sizes(&c->problem);
    const uint64_t columns[] = {
        rb_flop_count(&c->problem, rb_case_most_tokens(c)),
        rb_parameter_count(&c->problem),
        rb_tensor_bytes(&c->problem),
        mxnet.workspace_14713,
        mxnet.workspace,
        mxnet.reserve,
        mxnet.cache_14713,
        mxnet.cache_15621,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        printf("\t%" G_GUINT64_FORMAT, columns[i]);
}

char *rb_cases_help(void) {
    g_auto(GStrv) names = rb_suite_names();
    g_autofree char *suites = g_strjoinv(" ", names);
    g_autofree char *keys = rb_keys_help();
    return g_strdup_printf("Keys:\n%s\nSuites:\n  %s", keys, suites);
}

enum rb_exit rb_command_cases(rb_settings *settings, GError **error) {
    if (!rb_load_job_cases(settings, settings->arguments, error) ||
        !rb_outputs_are_distinct(settings, error))
        return RB_EXIT_USAGE;
    GArray *cases = settings->job.cases;
    rb_cases_keep_shard(cases, settings->job.shard);

    if (settings->with_sizes)
        puts(sizes_header);
    for (size_t i = 0; i < cases->len; i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        g_autofree char *id = rb_case_id(c);
        fputs(id, stdout);
        if (settings->with_sizes)
            print_sizes(c);
        putchar('\n');
    }
    return RB_EXIT_OK;
}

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
