/* What the checks found: by implementation, and each result's error against fp64. */
#include "base/groups.h"
#include "base/text.h"
#include "overview/accuracy.h"
#include "report/phrases.h"
#include "report/sections.h"

enum { FIRST_ERROR_COLUMN = 6 };

static const char *number(size_t count) {
    return rb_intern_printf("%zu", count);
}

static struct rb_row outcomes_row(const GPtrArray *results, const GPtrArray *types) {
    const struct rb_summary summary = rb_summarize_some(results, NULL);
    struct rb_row row = {rb_count_wrong(&summary) > 0 ? RB_TONE_BAD : RB_TONE_PLAIN,
                         {rb_result_impl(results->pdata[0]), number(summary.outcomes[RB_PASS]),
                          number(rb_count_wrong(&summary)),
                          number(summary.outcomes[RB_UNSUPPORTED]),
                          number(summary.outcomes[RB_SKIPPED]),
                          summary.accepted_results > 0 ? number(summary.accepted_results) : NULL}};
    for (guint i = 0; i < types->len; i++)
        row.cells[FIRST_ERROR_COLUMN + i] =
            rb_accuracy_text(rb_worst_accuracy(results, rb_result_dtype(types->pdata[i])));
    return row;
}

/* Only the failures of other paths are among the results, so they have a table of their own. */
static const void *label_unless_other_path(const void *item) {
    const struct rb_result_record *result = item;
    return result->corner && !rb_run_compares(result->run) ? NULL : rb_result_impl(result);
}

void rb_describe_outcomes(GArray *section, const rb_overview *overview, size_t most_rows) {
    g_autoptr(GPtrArray) impls = rb_group_by(overview->results, label_unless_other_path);
    if (impls->len == 0)
        return;
    g_autoptr(GPtrArray) types = rb_distinct(overview->results, rb_result_dtype);
    g_ptr_array_set_size(types, (gint)MIN(types->len, RB_MAX_COLUMNS - FIRST_ERROR_COLUMN));
    struct rb_row titles = {
        .cells = {"impl", ">passed", ">failed", ">unsupported", ">skipped", ">accepted"}};
    for (guint i = 0; i < types->len; i++)
        titles.cells[FIRST_ERROR_COLUMN + i] =
            rb_intern_printf(">%s max/RMS", (const char *)rb_result_dtype(types->pdata[i]));
    GArray *rows = rb_rows_new(titles);
    for (guint i = 0; i < MIN(impls->len, most_rows); i++) {
        const struct rb_row row = outcomes_row(impls->pdata[i], types);
        g_array_append_val(rows, row);
    }
    rb_count_further_rows(rows, impls->len);
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                 "Results, and the worst errors against fp64 of those that passed");
    rb_add_table(section, rows);
}

/* The tables of speeds and comparisons have the errors of what was timed. */
void rb_describe_accuracy(GArray *section, const rb_overview *overview) {
    g_autoptr(GArray) rows = rb_rows_new((struct rb_row){
        .cells = {"case", "impl", ">threads", "status", ">max error", ">RMS error", "kernel"}});
    for (guint i = 0; i < overview->results->len; i++) {
        const struct rb_result_record *result = overview->results->pdata[i];
        if (!result->accuracy.measured || rb_result_is_timed(result))
            continue;
        const struct rb_row row = {
            rb_outcome_is_wrong(result->status) ? RB_TONE_BAD : RB_TONE_PLAIN,
            {rb_result_title(result),
             rb_joined(result->impl, " on ", rb_overview_machine(overview, result->run)),
             number(result->threads), rb_status_words(overview, result),
             rb_max_error_text(result->accuracy), rb_rms_error_text(result->accuracy),
             result->kernel}};
        g_array_append_val(rows, row);
    }
    if (rows->len > 1)
        rb_add_figures(section, "Errors against fp64, over the RMS of y", NULL,
                       g_steal_pointer(&rows));
}
