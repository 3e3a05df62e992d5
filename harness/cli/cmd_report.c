/* The report command: renders result files in one of the formats. */
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/reporting.h"

enum rb_exit rb_command_report(rb_settings *settings, GError **error) {
    if (settings->out != NULL && !rb_flag_was_given(settings, "format") &&
        !rb_format_of_path(settings->out, &settings->format, error))
        return RB_EXIT_USAGE;
    g_auto(rb_filter) filter = {0};
    g_autoptr(rb_results) results = rb_read_reported_results(settings, &filter, error);
    if (results == NULL || !rb_outputs_are_distinct(settings, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_overview) overview = rb_stored_overview(settings, results, &filter, error);
    if (overview == NULL)
        return RB_EXIT_USAGE;
    /* Even an empty report is written, so that a CI job does not show an earlier one. */
    if (!rb_write_report(settings, overview, settings->format, settings->out, error))
        return RB_EXIT_HARNESS;
    if (overview->records > 0)
        return RB_EXIT_OK;
    fprintf(stderr, "rnnbench: %s\n",
            rb_joined("the files hold no results", " for ", filter.words));
    return RB_EXIT_NO_VERDICT;
}
