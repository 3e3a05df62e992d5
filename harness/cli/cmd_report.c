/* The report and plot commands: both read result files, filter them and show the overview. */
#include "cli/cmd_report.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/groups.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "pictures/plot.h"

static bool is_filter_word(const char *word) {
    return word[strcspn(word, "=/")] == '=' && !g_str_has_suffix(word, ".jsonl") &&
           !g_file_test(word, G_FILE_TEST_EXISTS);
}

/* Reads the files and folders among the arguments, and takes the key=value words as a filter. */
static rb_results *read_results(rb_settings *settings, rb_filter *filter, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = settings->arguments; *word != NULL; word++) {
        if (!is_filter_word(*word))
            g_strv_builder_add(builder, *word);
        else if (!rb_filter_add(filter, *word, error))
            return NULL;
    }
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    rb_results *results = rb_read_result_inputs(settings, paths, error);
    if (results != NULL && filter->words != NULL)
        rb_filter_histories(filter, results);
    return results;
}

static const void *printable_label(const void *label) {
    return rb_printable(label);
}

bool rb_baseline_is_among(const rb_settings *settings, const GPtrArray *labels, GError **error) {
    if (settings->baseline == NULL || labels->len == 0 ||
        g_ptr_array_find((GPtrArray *)labels, settings->baseline, NULL))
        return true;
    return rb_bad_input(error, "--baseline: no implementation is labelled '%s'; choose from %s",
                        rb_excerpt(settings->baseline).text,
                        rb_list_distinct(labels, printable_label));
}

static GPtrArray *labels_in(const rb_overview *overview) {
    GPtrArray *labels = g_ptr_array_new();
    for (guint i = 0; i < overview->results->len; i++)
        g_ptr_array_add(labels, (void *)rb_result_impl(overview->results->pdata[i]));
    for (guint i = 0; i < overview->comparisons->len; i++) {
        const struct rb_comparison_record *comparison = overview->comparisons->pdata[i];
        g_ptr_array_add(labels, (void *)rb_intern(comparison->baseline.impl));
    }
    return labels;
}

/* The overview that report and plot show. It warns on stderr of anything that is incomplete. */
static rb_overview *stored_overview(const rb_settings *settings, const rb_results *results,
                                    const rb_filter *filter, GError **error) {
    g_autoptr(rb_overview) overview = rb_overview_new(
        results, (struct rb_overview_options){
                     .filter = filter, .baseline = settings->baseline, .whole_sweeps = true});
    for (guint i = 0; i < overview->gaps->len; i++)
        fprintf(stderr, "rnnbench: warning: %s\n", rb_printable(overview->gaps->pdata[i]));
    g_autoptr(GPtrArray) labels = labels_in(overview);
    return rb_baseline_is_among(settings, labels, error) ? g_steal_pointer(&overview) : NULL;
}

bool rb_write_report(const rb_settings *settings, const rb_overview *overview,
                     enum rb_format format, const char *path, GError **error) {
    g_autoptr(GArray) images = NULL;
    if (format == RB_FORMAT_HTML && (images = rb_draw_images(overview, error)) == NULL)
        return false;
    const struct rb_report_style style = {format, settings->details, images};
    return rb_report(overview, style, path, error);
}

enum rb_exit rb_command_report(rb_settings *settings, GError **error) {
    if (settings->out != NULL && !rb_flag_was_given(settings, "format") &&
        !rb_format_of_path(settings->out, &settings->format, error))
        return RB_EXIT_USAGE;
    g_auto(rb_filter) filter = {0};
    g_autoptr(rb_results) results = read_results(settings, &filter, error);
    if (results == NULL || !rb_outputs_are_distinct(settings, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_overview) overview = stored_overview(settings, results, &filter, error);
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

enum rb_exit rb_command_plot(rb_settings *settings, GError **error) {
    const char *folder = settings->out != NULL ? settings->out : "plots";
    g_auto(rb_filter) filter = {0};
    g_autoptr(rb_results) results = read_results(settings, &filter, error);
    if (results == NULL || !rb_outputs_are_distinct(settings, error) ||
        !rb_pictures_spare_inputs(settings, folder, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_overview) overview = stored_overview(settings, results, &filter, error);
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
