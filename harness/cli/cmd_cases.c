#include <stdio.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "input/cases.h"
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

static char *usage_text(void) {
    g_auto(GStrv) names = rb_suite_names();
    g_autofree char *suites = g_strjoinv(" ", names);
    g_autofree char *keys = rb_keys_help();
    return g_strdup_printf("CASES...\n\n"
                           "Prints case ids. CASES are .cases, .csv and .safetensors files, suites "
                           "and key=value words.\n"
                           "Values may be lists and ranges: 1,32  1..3  8..64+8  64..1024*2\n\n"
                           "Keys:\n%s\nSuites:\n  %s",
                           keys, suites);
}

enum rb_exit rb_command_cases(char **words, GError **error) {
    gboolean with_sizes = FALSE;
    g_auto(GStrv) benchdnn_files = NULL;
    g_autofree char *shard_text = NULL;
    const GOptionEntry flags[] = {
        RB_SWITCH("sizes", &with_sizes,
                  "Add FLOPs, parameters, tensor bytes and MXNet's formulas (in elements)"),
        RB_LIST_FLAG("benchdnn", &benchdnn_files, "FILE", "Add the cases of a benchdnn batch file"),
        RB_TEXT_FLAG("shard", &shard_text, "K/N", "Keep the Kth of N parts of about equal cost"),
        {0},
    };
    g_autofree char *usage = usage_text();
    g_auto(GStrv) sources =
        rb_parse_flags(words, usage, (const GOptionEntry *const[]){flags, NULL}, error);
    struct rb_shard shard = {1, 1};
    if (sources == NULL || (shard_text != NULL && !rb_shard_parse(shard_text, &shard, error)))
        return RB_EXIT_USAGE;
    g_autoptr(GArray) cases =
        rb_cases_load((const char *const *)sources, (const char *const *)benchdnn_files, error);
    if (cases == NULL)
        return RB_EXIT_USAGE;
    rb_cases_keep_shard(cases, shard);

    if (with_sizes)
        puts(sizes_header);
    for (size_t i = 0; i < cases->len; i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        g_autofree char *id = rb_case_id(c);
        fputs(id, stdout);
        if (with_sizes)
            print_sizes(c);
        putchar('\n');
    }
    return RB_EXIT_OK;
}
