/* The plot command: draws pictures from result files. */
#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/reporting.h"
#include "pictures/plot.h"

enum rb_exit rb_command_plot(rb_settings *settings, GError **error) {
    const char *folder = settings->out != NULL ? settings->out : "plots";
    g_auto(rb_filter) filter = {0};
    g_autoptr(rb_results) results = rb_read_reported_results(settings, &filter, error);
    if (results == NULL || !rb_outputs_are_distinct(settings, error) ||
        !rb_pictures_spare_inputs(settings, folder, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_overview) overview = rb_stored_overview(settings, results, &filter, error);
    if (overview == NULL)
        return RB_EXIT_USAGE;
    size_t pictures = 0;
    if (!rb_plot(overview, folder, &pictures, error))
        return RB_EXIT_HARNESS;
    if (pictures > 0)
        return RB_EXIT_OK;
    fprintf(stderr, "rnnbench: nothing to draw: %s\n",
            rb_joined("the files hold no times, errors or comparisons", " for ", filter.words));
    return RB_EXIT_NO_VERDICT;
}
