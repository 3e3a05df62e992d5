/* The cases command, and the lists of keys and suites in its help. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/job_setup.h"
#include "input/suites.h"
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
