/* A table for each pair of sides. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "overview/accuracy.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "verdict/metrics.h"

/* The columns up to here are about the time. Each other metric then has one; then error and reason.
 */
enum { FIRST_CHANGE_COLUMN = 7 };
G_STATIC_ASSERT(FIRST_CHANGE_COLUMN + RB_MOST_METRICS < RB_MAX_COLUMNS);

static const char *side_time(const struct rb_side_record *side) {
    const struct rb_metric *time = &rb_metrics[RB_METRIC_TIME];
    if (side->status != RB_PASS)
        return rb_outcome_name(side->status);
    return isnan(time->read(side)) ? NULL : time->format(time->read(side));
}

static const char *exact_change(const struct rb_metric *metric, double before, double after) {
    if (isnan(before) || isnan(after))
        return NULL;
    if (before == after)
        return "same";
    return before > 0 ? rb_intern(rb_format_change(after / before).text)
                      : rb_joined("+", "", metric->format(after));
}

/* NULL if neither side has any. */
static const char *allocations_in(const struct rb_comparison_record *comparison) {
    const struct rb_metric *metric = &rb_metrics[RB_METRIC_ALLOCATIONS];
    const double before = metric->read(&comparison->baseline);
    const double after = metric->read(&comparison->candidate);
    if (!(before + after > 0))
        return NULL;
    return metric->format(before) == metric->format(after)
               ? metric->format(after)
               : rb_joined(metric->format(before), " to ", metric->format(after));
}

static const char *change_in(const struct rb_metric *metric,
                             const struct rb_comparison_record *comparison) {
    const struct rb_side_record *a = &comparison->baseline, *b = &comparison->candidate;
    const struct rb_metric_record *judged = rb_judged(comparison, metric);
    if (metric == &rb_metrics[RB_METRIC_ALLOCATIONS])
        return allocations_in(comparison);
    if (rb_metric_is_sampled(metric) && judged != NULL && judged->ratio.value > 0)
        return rb_intern(rb_format_change(judged->ratio.value).text);
    /* `worst` passed on too few runs to tell the slowest call from the machine's stalls. */
    if (metric == &rb_metrics[RB_METRIC_WORST] && !isnan(metric->read(b)))
        return rb_joined("at most", " ", metric->format(metric->read(b)));
    if (rb_metric_is_sampled(metric))
        return NULL;
    const char *change = exact_change(metric, metric->read(a), metric->read(b));
    if (change == NULL || metric != &rb_metrics[RB_METRIC_MEMORY])
        return change;
    const char *measured =
        a->unmeasured || b->unmeasured
            ? "-"
            : exact_change(metric, (double)a->measured_bytes, (double)b->measured_bytes);
    return rb_intern_printf("%s / %s", a->declared && b->declared ? change : "-", measured);
}

static struct rb_row titles(void) {
    struct rb_row row = {
        .cells = {"case", "verdict", ">threads", ">ratio", ">interval", ">baseline", ">candidate"}};
    size_t column = FIRST_CHANGE_COLUMN;
    for (size_t id = RB_METRIC_TIME + 1; id < rb_metric_count; id++)
        row.cells[column++] = id == RB_METRIC_MEMORY ? ">memory declared / measured"
                                                     : rb_joined(">", "", rb_metrics[id].title);
    row.cells[column++] = ">RMS error";
    row.cells[column] = "reason";
    return row;
}

static struct rb_row row_for(const rb_overview *overview,
                             const struct rb_comparison_record *comparison) {
    struct rb_row row = {
        rb_verdict_tone(comparison->verdict),
        {rb_comparison_title(comparison), rb_verdict_words(comparison->verdict),
         rb_intern_printf("%u", comparison->threads),
         comparison->ratio.value > 0 ? rb_intern_printf("%.3f", comparison->ratio.value) : NULL,
         rb_ratio_interval(comparison->ratio), side_time(&comparison->baseline),
         side_time(&comparison->candidate)}};
    size_t column = FIRST_CHANGE_COLUMN;
    for (size_t id = RB_METRIC_TIME + 1; id < rb_metric_count; id++)
        row.cells[column++] = change_in(&rb_metrics[id], comparison);
    if (!isnan(rb_error_change(comparison)))
        row.cells[column] = rb_joined(rb_rms_error_text(comparison->baseline.accuracy), " to ",
                                      rb_rms_error_text(comparison->candidate.accuracy));
    column++;
    /* A live gate's failures are given in full already. */
    const bool told = comparison->verdict == RB_VERDICT_WRONG && overview->results->len > 0;
    row.cells[column] = told ? NULL : comparison->reason;
    if (rb_comparison_is_accepted(comparison)) {
        row.tone = RB_TONE_UNSURE;
        row.cells[column] = rb_joined("accepted by", " ", comparison->accepted);
    }
    return row;
}

static void add_reach_of_long_runs(GArray *section, const GPtrArray *comparisons) {
    uint32_t fewest = UINT32_MAX, most = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        const uint32_t calls = comparison->candidate.long_run.calls;
        fewest = calls > 0 ? MIN(fewest, calls) : fewest;
        most = MAX(most, calls);
    }
    if (most == 0)
        return;
    rb_add_block(
        section, RB_BLOCK_LINE, RB_TONE_PLAIN,
        rb_intern_printf(
            "A stall could be seen if it comes once in %s; at random, three times as often.",
            fewest == most ? rb_counted(most, "call")
                           : rb_intern_printf("%u to %u calls, by the case", fewest, most)));
}

void rb_describe_comparisons(GArray *section, const rb_overview *overview) {
    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++) {
        const GPtrArray *comparisons = pairs->pdata[i];
        GArray *rows = rb_rows_new(titles());
        for (guint j = 0; j < comparisons->len; j++) {
            const struct rb_row row = row_for(overview, comparisons->pdata[j]);
            g_array_append_val(rows, row);
        }
        const struct rb_comparison_record *first = comparisons->pdata[0];
        rb_add_figures(section, rb_pair_title(first), rb_overview_machine(overview, first->run),
                       rows);
        add_reach_of_long_runs(section, comparisons);
    }
}

static void brief_pair(GArray *section, const rb_overview *overview, const GPtrArray *comparisons,
                       size_t most_rows) {
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_label label = rb_comparison_label(comparisons->pdata[i]);
        g_array_append_val(labels, label);
    }
    const char *shared = rb_tell_apart(labels);
    GArray *rows =
        rb_rows_new((struct rb_row){.cells = {"case", "verdict", ">time", ">interval", ">baseline",
                                              ">candidate", ">allocations", "reason"}});
    for (guint i = 0; i < MIN(comparisons->len, most_rows); i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        const struct rb_row full = row_for(overview, comparison);
        const char *label = g_array_index(labels, struct rb_label, i).text;
        const struct rb_row row = {
            full.tone,
            {*label != '\0' ? label : full.cells[0], full.cells[1],
             comparison->ratio.value > 0 ? rb_intern(rb_format_change(comparison->ratio.value).text)
                                         : NULL,
             rb_change_interval(comparison->ratio), side_time(&comparison->baseline),
             side_time(&comparison->candidate), allocations_in(comparison),
             full.cells[FIRST_CHANGE_COLUMN + rb_metric_count]}};
        g_array_append_val(rows, row);
    }
    rb_count_further_rows(rows, comparisons->len);
    const struct rb_comparison_record *first = comparisons->pdata[0];
    const char *heading =
        rb_joined(rb_pair_title(first), " on ", rb_overview_machine(overview, first->run));
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, rb_joined(heading, ": ", shared));
    rb_add_table(section, rows);
    add_reach_of_long_runs(section, comparisons);
}

void rb_brief_comparisons(GArray *section, const rb_overview *overview, size_t most_rows) {
    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++)
        brief_pair(section, overview, pairs->pdata[i], most_rows);
}
