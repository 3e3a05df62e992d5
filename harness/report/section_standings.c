/* The brief tables of times and memory: a row for each case, a column for each implementation. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "overview/accuracy.h"
#include "overview/roofs.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "verdict/metrics.h"

/* Further implementations go on in another table. */
enum { MOST_IMPLS = 6 };

/* Some of the implementations, from `first` on, with a label for each of the standings' rows. */
struct table {
    const struct rb_standings *standings;
    guint first, count;
    const GArray *labels;
};

static const struct rb_result_record *impl_at(const struct table *table, guint column) {
    return table->standings->impls->pdata[table->first + column];
}

static bool turn_table(struct table *table) {
    table->first += table->count;
    table->count = MIN(table->standings->impls->len - table->first, MOST_IMPLS);
    return table->count > 0;
}

static GArray *begin_rows(const struct table *table) {
    struct rb_row titles = {.cells = {"case"}};
    for (guint i = 0; i < table->count; i++)
        titles.cells[1 + i] = rb_intern_printf(">%s", rb_printable(impl_at(table, i)->impl));
    return rb_rows_new(titles);
}

/* Writes the cell of a result that has its figures. */
typedef const char *cell_writer(const struct rb_standings *standings, const GPtrArray *row,
                                const struct rb_result_record *result);

static void add_case(GArray *rows, const struct table *table, guint index, cell_writer *write) {
    const rb_overview *overview = table->standings->overview;
    const GPtrArray *results = table->standings->rows->pdata[index];
    const char *label = g_array_index(table->labels, struct rb_label, index).text;
    struct rb_row row = {.cells = {*label != '\0' ? label : rb_result_title(results->pdata[0])}};
    for (guint i = 0; i < table->count; i++) {
        const struct rb_result_record *result = rb_result_from(results, impl_at(table, i));
        if (result == NULL)
            row.cells[1 + i] = "-";
        else if (rb_result_is_timed(result))
            row.cells[1 + i] = write(table->standings, results, result);
        else
            row.cells[1 + i] = rb_status_words(overview, result);
    }
    g_array_append_val(rows, row);
}

static const char *speed_cell(const struct rb_standings *standings, const GPtrArray *row,
                              const struct rb_result_record *result) {
    const rb_overview *overview = standings->overview;
    const char *time = rb_intern(rb_format_seconds(result->time.median_s).text);
    if (rb_conflicting_result(overview, result) != NULL)
        return rb_joined(time, "  ",
                         rb_status_words(overview, rb_conflicting_result(overview, result)));
    if (result->excess_cpus)
        return rb_intern_printf("%s  on %.1f CPUs", time, result->time.cpus_used);
    const struct rb_result_record *fastest = rb_fastest_in(overview, row);
    if (fastest != NULL && rb_within_noise(result, fastest))
        time = rb_joined(result == fastest ? RB_BEST_MARK : "~", "", time);
    if (standings->baseline == NULL || result->impl == standings->baseline->impl)
        return time;
    const char *speedup = rb_times_text(rb_speedup(standings, row, result));
    return rb_intern_printf("%s  %6s", time, speedup != NULL ? speedup : "-");
}

static void add_means(GArray *rows, const struct table *table) {
    struct rb_row row = {.cells = {"geometric mean"}};
    for (guint i = 0; i < table->count; i++) {
        const struct rb_mean_speedup mean = rb_mean_speedup(table->standings, impl_at(table, i));
        const char *text = rb_times_text(mean.value);
        if (impl_at(table, i) == table->standings->baseline)
            text = "baseline";
        else if (mean.cases > 0 && mean.cases < table->standings->rows->len)
            text = rb_intern_printf("(%s)  %6s", rb_counted(mean.cases, "case"), text);
        row.cells[1 + i] = text;
    }
    g_array_append_val(rows, row);
}

static void add_errors(GArray *rows, const struct table *table) {
    g_autoptr(GPtrArray) types = rb_distinct(table->standings->results, rb_result_dtype);
    g_autoptr(GPtrArray) by_impl = rb_group_by(table->standings->results, rb_result_impl);
    for (guint i = 0; i < types->len; i++) {
        const char *dtype = rb_result_dtype(types->pdata[i]);
        struct rb_row row = {.cells = {rb_intern_printf("%s error, max/RMS", dtype)}};
        bool measured = false;
        for (guint j = 0; j < by_impl->len; j++) {
            for (guint k = 0; k < table->count; k++) {
                if (rb_result_impl(rb_first_of(by_impl, j)) != rb_result_impl(impl_at(table, k)))
                    continue;
                row.cells[1 + k] = rb_accuracy_text(rb_worst_accuracy(by_impl->pdata[j], dtype));
                measured |= row.cells[1 + k] != NULL;
            }
        }
        if (measured)
            g_array_append_val(rows, row);
    }
}

static const char *speed_heading(const struct rb_standings *standings, const char *shared) {
    const char *heading = "Median time";
    if (standings->baseline != NULL)
        heading = rb_joined("Median time and speed-up over", " ", standings->baseline->impl);
    heading = rb_joined(heading, " on ", rb_standings_machine(standings));
    if (standings->impls->len > 1)
        heading = rb_joined(heading, " ", "(" RB_BEST_MARK " fastest, ~ within its noise)");
    return rb_joined(heading, ": ", shared);
}

void rb_brief_speed(GArray *section, const struct rb_standings *standings, size_t most_rows) {
    g_autoptr(GArray) labels = rb_labels_of(standings->rows);
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                 speed_heading(standings, rb_tell_apart(labels)));
    for (struct table table = {standings, .labels = labels}; turn_table(&table);) {
        GArray *rows = begin_rows(&table);
        for (guint i = 0; i < MIN(standings->rows->len, most_rows); i++)
            add_case(rows, &table, i, speed_cell);
        rb_count_further_rows(rows, standings->rows->len);
        if (standings->baseline != NULL && standings->rows->len > 1)
            add_means(rows, &table);
        add_errors(rows, &table);
        rb_add_table(section, rows);
    }
}

static const char *worst_cell(const struct rb_standings *standings G_GNUC_UNUSED,
                              const GPtrArray *row G_GNUC_UNUSED,
                              const struct rb_result_record *result) {
    const char *worst = rb_metric_text(&rb_metrics[RB_METRIC_WORST], result);
    return worst != NULL ? rb_intern_printf("%s / %6u", worst, result->time.long_run.calls) : "-";
}

static const char *allocations_cell(const struct rb_standings *standings G_GNUC_UNUSED,
                                    const GPtrArray *row G_GNUC_UNUSED,
                                    const struct rb_result_record *result) {
    const char *count = rb_metric_text(&rb_metrics[RB_METRIC_ALLOCATIONS], result);
    return count != NULL ? count : "-";
}

static void brief_cells(GArray *section, const struct rb_standings *standings, size_t most_rows,
                        const char *heading, cell_writer *write) {
    g_autoptr(GArray) labels = rb_labels_of(standings->rows);
    (void)rb_tell_apart(labels);
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                 rb_joined(heading, " on ", rb_standings_machine(standings)));
    for (struct table table = {standings, .labels = labels}; turn_table(&table);) {
        GArray *rows = begin_rows(&table);
        for (guint i = 0; i < MIN(standings->rows->len, most_rows); i++)
            add_case(rows, &table, i, write);
        rb_count_further_rows(rows, standings->rows->len);
        rb_add_table(section, rows);
    }
}

/* Adds a table of the metric, unless no result has any of it. */
static void brief_metric(GArray *section, const struct rb_standings *standings, size_t most_rows,
                         enum rb_metric_id id, const char *heading, cell_writer *write) {
    bool has_any = false;
    for (guint i = 0; i < standings->results->len; i++)
        has_any |= rb_metric_value(&rb_metrics[id], standings->results->pdata[i]) > 0;
    if (has_any)
        brief_cells(section, standings, most_rows, heading, write);
}

void rb_brief_long_runs(GArray *section, const struct rb_standings *standings, size_t most_rows) {
    brief_metric(section, standings, most_rows, RB_METRIC_WORST,
                 "Slowest steady call / calls in a long run", worst_cell);
    brief_metric(section, standings, most_rows, RB_METRIC_ALLOCATIONS,
                 "Heap allocations in a steady call", allocations_cell);
}

static const char *roof_cell(const struct rb_standings *standings G_GNUC_UNUSED,
                             const GPtrArray *row G_GNUC_UNUSED,
                             const struct rb_result_record *result) {
    const struct rb_own_roof roof = rb_own_roof(result);
    return roof.bound != NULL
               ? rb_intern_printf("%s of %-10s", rb_share_text(roof.share), roof.bound)
               : "-";
}

void rb_brief_roofs(GArray *section, const struct rb_standings *standings, size_t most_rows) {
    bool has_any = false;
    for (guint i = 0; i < standings->results->len; i++)
        has_any |= rb_own_roof(standings->results->pdata[i]).bound != NULL;
    if (has_any)
        brief_cells(section, standings, most_rows, "Share of its own roof, and what sets that roof",
                    roof_cell);
}

static const char *memory_cell(const struct rb_standings *standings G_GNUC_UNUSED,
                               const GPtrArray *row G_GNUC_UNUSED,
                               const struct rb_result_record *result) {
    return rb_intern_printf("%s / %8s", rb_declared_text(&result->memory),
                            rb_measured_text(&result->memory));
}

static uint64_t most_memory(const GPtrArray *row) {
    uint64_t most = 0;
    for (guint i = 0; i < row->len; i++) {
        const struct rb_memory_record *memory =
            &((const struct rb_result_record *)row->pdata[i])->memory;
        most = MAX(most, MAX(memory->cache_bytes, memory->measured_bytes));
    }
    return most;
}

static int largest_first(const void *a, const void *b, void *rows) {
    const uint64_t left = most_memory(((GPtrArray *)rows)->pdata[*(const guint *)a]);
    const uint64_t right = most_memory(((GPtrArray *)rows)->pdata[*(const guint *)b]);
    return (left < right) - (left > right);
}

void rb_brief_memory(GArray *section, const struct rb_standings *standings, size_t most_rows) {
    g_autoptr(GArray) labels = rb_labels_of(standings->rows);
    (void)rb_tell_apart(labels);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < standings->rows->len; i++)
        g_array_append_val(order, i);
    const bool cut = order->len > most_rows;
    if (cut)
        g_array_sort_with_data(order, largest_first, standings->rows);
    const char *heading = rb_joined("Cache memory", " on ", rb_standings_machine(standings));
    rb_add_block(
        section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
        rb_intern_printf("%s, declared / measured%s", heading, cut ? ", largest first" : ""));
    for (struct table table = {standings, .labels = labels}; turn_table(&table);) {
        GArray *rows = begin_rows(&table);
        for (guint i = 0; i < MIN(order->len, most_rows); i++)
            add_case(rows, &table, g_array_index(order, guint, i), memory_cell);
        rb_count_further_rows(rows, order->len);
        rb_add_table(section, rows);
    }
}
