/* The tables of times, memory and comparisons. */
#include <math.h>

#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "report/sections.h"

static const char *seconds(double value) {
    return value > 0 ? rb_intern(rb_format_seconds(value).text) : NULL;
}

static const char *bytes(uint64_t value) {
    return rb_intern(rb_format_bytes(value).text);
}

static const char *rate(double value) {
    if (value >= 999.5e3)
        return rb_three_digits(value / 1e6, "M");
    return value >= 999.5 ? rb_three_digits(value / 1e3, "k") : rb_three_digits(value, "");
}

static const char *median_interval(const struct rb_time_record *time) {
    if (!(time->low_s > 0) || !isfinite(time->high_s))
        return NULL;
    return rb_intern_printf("%s .. %s", rb_format_change(time->low_s / time->median_s).text,
                            rb_format_change(time->high_s / time->median_s).text);
}

/* The shortest median among the results of a case with that many threads; 0 without a rival. */
static double best_median(const GPtrArray *results, uint32_t threads) {
    double best = INFINITY;
    size_t rivals = 0;
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        if (rb_result_is_timed(result) && result->threads == threads) {
            best = fmin(best, result->time.median_s);
            rivals++;
        }
    }
    return rivals > 1 ? best : 0;
}

static void add_speed_rows(GArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_time_record *time = &result->time;
        struct rb_row row = {
            .tone = rb_outcome_is_wrong(result->status) ? RB_TONE_BAD : RB_TONE_PLAIN,
            .cells = {RB_TITLE_OF(result), result->impl, rb_intern_printf("%u", result->threads),
                      rb_outcome_name(result->status)}};
        if (rb_result_is_timed(result)) {
            const double best = best_median(results, result->threads);
            row =
                (struct rb_row){row.tone,
                                {row.cells[0], row.cells[1], row.cells[2], seconds(time->median_s),
                                 median_interval(time), seconds(time->min_s), seconds(time->p95_s),
                                 rb_three_digits(result->gflops, ""), rate(result->tokens_per_s),
                                 best > 0 ? rb_three_digits(time->median_s / best, "x") : NULL}};
        } else if (result->status == RB_PASS) {
            continue;
        }
        g_array_append_val(rows, row);
    }
}

static void add_memory_rows(GArray *rows, const GPtrArray *results) {
    bool first = true;
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_memory_record *memory = &result->memory;
        if (!rb_result_is_timed(result))
            continue;
        const struct rb_row row = {
            .cells = {RB_TITLE_OF(result), result->impl, rb_intern_printf("%u", result->threads),
                      memory->declared ? bytes(memory->cache_bytes) : "-",
                      bytes(rb_measured_bytes(memory)),
                      first ? bytes(memory->parameter_bytes) : NULL,
                      first ? bytes(memory->mxnet_cache_bytes) : NULL, seconds(result->time.plan_s),
                      seconds(result->time.weights_s), seconds(result->time.first_call_s),
                      result->kernel}};
        g_array_append_val(rows, row);
        first = false;
    }
}

static void add_training_rows(GArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_memory_record *memory = &result->memory;
        const struct rb_row row = {
            .cells = {RB_TITLE_OF(result), result->impl, rb_intern_printf("%u", result->threads),
                      seconds(result->time.forward_s), seconds(result->time.backward_s),
                      memory->declared ? bytes(memory->workspace_bytes) : "-",
                      bytes(memory->mxnet_workspace_bytes), bytes(memory->mxnet_reserve_bytes)}};
        if (rb_result_is_training(result))
            g_array_append_val(rows, row);
    }
}

/* The third column is the thread count. If it never varies, the heading gives it instead. */
static void add_figures(GArray *section, const char *heading, const char *machine, GArray *rows) {
    const char *threads = g_array_index(rows, struct rb_row, 1).cells[2];
    for (guint i = 2; i < rows->len; i++)
        threads = g_array_index(rows, struct rb_row, i).cells[2] == threads ? threads : NULL;
    for (guint i = 1; threads != NULL && i < rows->len; i++)
        g_array_index(rows, struct rb_row, i).cells[2] = NULL;
    heading = rb_joined(heading, " on ", machine);
    if (threads != NULL)
        heading = rb_intern_printf("%s, %s", heading,
                                   rb_counted(g_ascii_strtoull(threads, NULL, 10), "thread"));
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, heading);
    rb_add_table(section, rows);
}

/* A comparison shows both sides' times by itself. */
static const void *machine_unless_compared(const void *item) {
    const struct rb_result_record *result = item;
    return rb_run_compares(result->run) ? NULL : rb_result_machine(result);
}

/* A table for each machine, of the cases that were timed there. */
static void describe_timed(GArray *section, const rb_overview *overview, const char *heading,
                           struct rb_row titles, void add_rows(GArray *, const GPtrArray *)) {
    g_autoptr(GPtrArray) machines = rb_group_by(overview->results, machine_unless_compared);
    for (guint i = 0; i < machines->len; i++) {
        g_autoptr(GArray) rows = rb_rows_new(titles);
        g_autoptr(GPtrArray) cases = rb_group_by(machines->pdata[i], rb_result_case);
        for (guint j = 0; j < cases->len; j++) {
            if (rb_count_distinct(cases->pdata[j], rb_timed_result_machine) > 0)
                add_rows(rows, cases->pdata[j]);
        }
        if (rows->len == 1)
            continue;
        const struct rb_result_record *first = rb_first_of(machines, i);
        add_figures(section, heading, rb_overview_machine(overview, first->run),
                    g_steal_pointer(&rows));
    }
}

void rb_describe_speed(GArray *section, const rb_overview *overview) {
    const struct rb_row titles = {.cells = {"case", "impl", ">threads", ">median", ">95% interval",
                                            ">min", ">p95", ">GFLOP/s", ">tokens/s", ">vs best"}};
    describe_timed(section, overview, "Speed", titles, add_speed_rows);
}

void rb_describe_memory(GArray *section, const rb_overview *overview) {
    const struct rb_row titles = {.cells = {"case", "impl", ">threads", ">declared", ">measured",
                                            ">params", ">MXNet", ">plan", ">weights", ">first call",
                                            "kernel"}};
    describe_timed(section, overview, "Cache memory and set-up times", titles, add_memory_rows);
    const struct rb_row training = {.cells = {"case", "impl", ">threads", ">forward", ">backward",
                                              ">workspace", ">MXNet workspace", ">MXNet reserve"}};
    describe_timed(section, overview, "Training", training, add_training_rows);
}

static const char *side_time(const struct rb_side_record *side) {
    return side->status == RB_PASS ? seconds(side->median_s) : rb_outcome_name(side->status);
}

static const char *memory_change(const struct rb_comparison_record *comparison) {
    const uint64_t before = comparison->baseline.cache_bytes;
    const uint64_t after = comparison->candidate.cache_bytes;
    if (comparison->baseline.status != RB_PASS || comparison->candidate.status != RB_PASS)
        return NULL;
    if (before == after) /* A side that was only checked has neither a time nor memory. */
        return comparison->baseline.median_s > 0 ? "same" : NULL;
    return before > 0 ? rb_intern(rb_format_change((double)after / (double)before).text)
                      : rb_intern_printf("+%s", bytes(after));
}

static void describe_pair(GArray *section, const rb_overview *overview,
                          const GPtrArray *comparisons) {
    const struct rb_comparison_record *first = comparisons->pdata[0];
    GArray *rows =
        rb_rows_new((struct rb_row){.cells = {"case", "verdict", ">threads", ">ratio", ">interval",
                                              ">baseline", ">candidate", ">memory", "reason"}});
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        /* A live gate's failures are given in full already. */
        const bool told = comparison->verdict == RB_VERDICT_WRONG && overview->results->len > 0;
        const char *reason = told ? NULL : comparison->reason;
        const struct rb_row row = {
            rb_verdict_tone(comparison->verdict),
            {RB_TITLE_OF(comparison), rb_verdict_words(comparison->verdict),
             rb_intern_printf("%u", comparison->threads),
             comparison->ratio.value > 0 ? rb_intern_printf("%.3f", comparison->ratio.value) : NULL,
             rb_ratio_interval(comparison->ratio), side_time(&comparison->baseline),
             side_time(&comparison->candidate), memory_change(comparison), reason}};
        g_array_append_val(rows, row);
    }
    add_figures(section, rb_pair_title(first), rb_overview_machine(overview, first->run), rows);
}

void rb_describe_comparisons(GArray *section, const rb_overview *overview) {
    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++)
        describe_pair(section, overview, pairs->pdata[i]);
}
