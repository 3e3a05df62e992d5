#include <stdio.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "report/report.h"

enum rb_exit rb_command_report(char **words, GError **error) {
    g_autofree char *format_name = NULL;
    g_autofree char *out = NULL;
    const GOptionEntry flags[] = {
        RB_TEXT_FLAG("format", &format_name, "FORMAT",
                     RB_FORMAT_NAMES " (default: by the extension of --out, else table)"),
        RB_TEXT_FLAG("out", &out, "FILE", "Write to this file, not to stdout"),
        {0},
    };
    g_auto(GStrv) paths = rb_parse_flags(words, "FILE|FOLDER... - render stored results",
                                         (const GOptionEntry *[]){flags, NULL}, error);
    if (paths == NULL)
        return RB_EXIT_USAGE;

    enum rb_format format = RB_FORMAT_TABLE;
    if (format_name != NULL ? !rb_format_parse(format_name, &format, error)
                            : out != NULL && !rb_format_of_path(out, &format, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_results) results = rb_results_read_all(paths, error);
    if (results == NULL)
        return RB_EXIT_USAGE;
    /* Even an empty report is written, so that a CI job does not show an earlier one. */
    if (!rb_report_merged(results, format, out, error))
        return RB_EXIT_HARNESS;
    if (results->results->len + results->comparisons->len > 0)
        return RB_EXIT_OK;
    fputs("rnnbench: the files hold no results\n", stderr);
    return RB_EXIT_NO_VERDICT;
}
