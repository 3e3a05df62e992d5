#include <stdio.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "pictures/plot.h"

enum rb_exit rb_command_plot(rb_settings *settings, GError **error) {
    const char *folder = settings->out != NULL ? settings->out : "plots";
    g_autoptr(rb_results) results = rb_read_result_inputs(settings, settings->arguments, error);
    if (results == NULL || !rb_outputs_are_distinct(settings, error) ||
        !rb_pictures_spare_inputs(settings, folder, error))
        return RB_EXIT_USAGE;
    size_t pictures = 0;
    if (!rb_plot(results, folder, &pictures, error))
        return RB_EXIT_HARNESS;
    if (pictures > 0)
        return RB_EXIT_OK;
    fputs("rnnbench: nothing to draw: the files hold no times, errors or comparisons\n", stderr);
    return RB_EXIT_NO_VERDICT;
}
