#include <stdio.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "report/plot.h"

enum rb_exit rb_command_plot(char **words, GError **error) {
    g_autofree char *out = NULL;
    const GOptionEntry flags[] = {
        RB_TEXT_FLAG("out", &out, "DIR", "Draw into this folder (default: plots)"),
        {0},
    };
    g_auto(GStrv) paths = rb_parse_flags(words, "FILE|FOLDER... - draw stored results",
                                         (const GOptionEntry *[]){flags, NULL}, error);
    g_autoptr(rb_results) results = paths != NULL ? rb_results_read_all(paths, error) : NULL;
    if (results == NULL)
        return RB_EXIT_USAGE;
    size_t pictures = 0;
    if (!rb_plot(results, out != NULL ? out : "plots", &pictures, error))
        return RB_EXIT_HARNESS;
    if (pictures > 0)
        return RB_EXIT_OK;
    fputs("rnnbench: nothing to draw: the files hold no times, errors or comparisons\n", stderr);
    return RB_EXIT_NO_VERDICT;
}
