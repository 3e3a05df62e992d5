/* The cases that were timed at more than one commit. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "overview/trend.h"
#include "report/sections.h"

enum { LATEST_SHOWN = 5 };

static const void *line_of(const void *item) {
    const struct rb_result_record *result = ((const struct rb_trend_point *)item)->result;
    return rb_joined(rb_result_case_and_threads(result), "\n", result->impl);
}

static const void *name_of(const void *point) {
    return ((const struct rb_trend_point *)point)->name;
}

static const struct rb_result_record *result_at(const GPtrArray *line, guint index) {
    return ((const struct rb_trend_point *)line->pdata[index])->result;
}

/* `names` holds a point for each column. A later result takes the cell of an earlier one. */
static void add_row(GArray *rows, const struct rb_metric *metric, const GPtrArray *line,
                    const GPtrArray *names) {
    const struct rb_result_record *first = result_at(line, 0);
    const struct rb_result_record *last = result_at(line, line->len - 1);
    const double ratio = rb_metric_value(metric, last) / rb_metric_value(metric, first);
    struct rb_row row = {
        .cells = {rb_result_title(last), last->impl, rb_intern_printf("%u", last->threads),
                  isfinite(ratio) ? rb_intern(rb_format_change(ratio).text) : NULL}};
    for (guint i = 0; i < line->len; i++) {
        for (guint column = 0; column < names->len; column++) {
            if (name_of(names->pdata[column]) == name_of(line->pdata[i]))
                row.cells[4 + column] = rb_metric_text(metric, result_at(line, i));
        }
    }
    g_array_append_val(rows, row);
}

/* The time has a row for every case, and other metrics only for those where they changed. */
static void describe_metric(GArray *section, const struct rb_metric *metric, const char *machine,
                            const GPtrArray *lines, const GPtrArray *names, size_t most_rows) {
    struct rb_row titles = {.cells = {"case", "impl", ">threads", ">change"}};
    for (guint i = 0; i < names->len; i++)
        titles.cells[4 + i] = rb_intern_printf(">%s", (const char *)name_of(names->pdata[i]));
    g_autoptr(GArray) rows = rb_rows_new(titles);
    for (guint i = 0; i < lines->len; i++) {
        const GPtrArray *line = lines->pdata[i];
        if (rb_count_distinct(line, name_of) > 1 &&
            (metric == &rb_metrics[RB_METRIC_TIME] ||
             rb_clearly_changed(metric, result_at(line, 0), result_at(line, line->len - 1))))
            add_row(rows, metric, line, names);
    }
    if (rows->len == 1)
        return;
    const size_t total = rows->len - 1;
    g_array_set_size(rows, (guint)MIN(total, most_rows) + 1);
    rb_count_further_rows(rows, total);
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                 rb_joined(rb_joined(metric->description, " ", "by commit"), " on ", machine));
    rb_add_table(section, g_steal_pointer(&rows));
}

static void describe_machine(GArray *section, const rb_overview *overview, const GPtrArray *results,
                             size_t most_rows) {
    g_autoptr(GArray) trend = rb_trend_of(results);
    g_autoptr(GPtrArray) points = rb_pointers_to(trend);
    g_autoptr(GPtrArray) names = rb_distinct(points, name_of);
    /* The first stays, since the change is counted from it. */
    if (names->len > LATEST_SHOWN + 1)
        g_ptr_array_remove_range(names, 1, names->len - LATEST_SHOWN - 1);
    g_autoptr(GPtrArray) lines = rb_group_by(points, line_of);
    const char *machine = rb_overview_machine(overview, rb_run_of(results->pdata[0]));
    for (size_t id = 0; id < rb_metric_count; id++)
        describe_metric(section, &rb_metrics[id], machine, lines, names, most_rows);
}

void rb_describe_trend(GArray *section, const rb_overview *overview, size_t most_rows) {
    g_autoptr(GPtrArray) machines = rb_group_by(overview->all_results, rb_result_machine);
    for (guint i = 0; overview->superseded > 0 && i < machines->len; i++)
        describe_machine(section, overview, machines->pdata[i], most_rows);
}
