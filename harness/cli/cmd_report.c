#include <stdio.h>

#include "cli/commands.h"
#include "cli/files.h"

enum rb_exit rb_command_report(rb_settings *settings, GError **error) {
    if (settings->out != NULL && !rb_flag_was_given(settings, "format") &&
        !rb_format_of_path(settings->out, &settings->format, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_results) results = rb_read_result_inputs(settings, settings->arguments, error);
    if (results == NULL || !rb_outputs_are_distinct(settings, error))
        return RB_EXIT_USAGE;
    /* Even an empty report is written, so that a CI job does not show an earlier one. */
    if (!rb_report_merged(results, settings->format, settings->out, error))
        return RB_EXIT_HARNESS;
    if (results->results->len + results->comparisons->len > 0)
        return RB_EXIT_OK;
    fputs("rnnbench: the files hold no results\n", stderr);
    return RB_EXIT_NO_VERDICT;
}
