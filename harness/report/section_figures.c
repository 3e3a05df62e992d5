/* The tables of times and memory. */
#include <math.h>

#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "overview/roofs.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "verdict/metrics.h"

static const char *seconds(double value) {
    return value > 0 ? rb_intern(rb_format_seconds(value).text) : NULL;
}

static const char *bytes(uint64_t value) {
    return rb_intern(rb_format_bytes(value).text);
}

static const char *rate(double value) {
    if (value >= 999.5e6)
        return rb_three_digits(value / 1e9, "G");
    if (value >= 999.5e3)
        return rb_three_digits(value / 1e6, "M");
    return value >= 999.5 ? rb_three_digits(value / 1e3, "k") : rb_three_digits(value, "");
}

static const char *median_interval(const struct rb_time_record *time) {
    return rb_change_interval(
        (struct rb_ratio){1, time->low_s / time->median_s, time->high_s / time->median_s});
}

static const char *figure(enum rb_metric_id id, const struct rb_result_record *result) {
    return rb_metric_text(&rb_metrics[id], result);
}

/* The median over the shortest among the case's results with as many threads, if it has a rival.
 * One that took more CPUs than the others is no rival. */
static const char *against_best(const GPtrArray *results, const struct rb_result_record *result) {
    if (result->excess_cpus)
        return rb_intern_printf("%.1f CPUs", result->time.cpus_used);
    double best = INFINITY;
    size_t rivals = 0;
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *rival = results->pdata[i];
        if (rb_result_is_timed(rival) && rival->threads == result->threads && !rival->excess_cpus) {
            best = fmin(best, rival->time.median_s);
            rivals++;
        }
    }
    return rivals > 1 ? rb_three_digits(result->time.median_s / best, "x") : NULL;
}

static void add_speed_rows(GArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_time_record *time = &result->time;
        struct rb_row row = {
            .tone = rb_outcome_is_wrong(result->status) ? RB_TONE_BAD : RB_TONE_PLAIN,
            .cells = {rb_result_title(result), result->impl,
                      rb_intern_printf("%u", result->threads), rb_outcome_name(result->status)}};
        if (rb_result_is_timed(result)) {
            row = (struct rb_row){
                row.tone,
                {row.cells[0], row.cells[1], row.cells[2], figure(RB_METRIC_TIME, result),
                 median_interval(time), seconds(time->min_s), seconds(time->p95_s),
                 figure(RB_METRIC_MEAN, result), rb_three_digits(result->gflops, ""),
                 rate(result->tokens_per_s), against_best(results, result),
                 rb_max_error_text(result->accuracy), rb_rms_error_text(result->accuracy)}};
        } else if (result->status == RB_PASS) {
            continue;
        }
        g_array_append_val(rows, row);
    }
}

static void add_long_run_rows(GArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_long_run_record *run = &result->time.long_run;
        const struct rb_row row = {
            .cells = {rb_result_title(result), result->impl,
                      rb_intern_printf("%u", result->threads), rb_intern_printf("%u", run->calls),
                      figure(RB_METRIC_WORST, result), rb_intern_printf("%u", run->worst_call),
                      rb_intern(rb_format_change(run->ageing).text),
                      run->allocations > 0 ? figure(RB_METRIC_ALLOCATIONS, result) : NULL}};
        if (run->calls > 0)
            g_array_append_val(rows, row);
    }
}

static void add_roof_rows(GArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_own_roof roof = rb_own_roof(result);
        const struct rb_row row = {
            .cells = {rb_result_title(result), result->impl,
                      rb_intern_printf("%u", result->threads),
                      rb_three_digits(result->gflops / rb_instances(result), ""),
                      rb_three_digits(roof.gflops, ""), rb_share_text(roof.share), roof.bound}};
        if (roof.bound != NULL)
            g_array_append_val(rows, row);
    }
}

static void add_counter_rows(GArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_counters *counters = &result->time.counters;
        const struct rb_row row = {
            .cells = {rb_result_title(result), result->impl,
                      rb_intern_printf("%u", result->threads), rate(counters->cycles),
                      rate(counters->instructions),
                      rb_three_digits(counters->instructions / counters->cycles, ""),
                      rate(counters->cache_misses)}};
        if (counters->cycles > 0)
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
            .cells = {rb_result_title(result), result->impl,
                      rb_intern_printf("%u", result->threads),
                      memory->declared ? figure(RB_METRIC_MEMORY, result) : "-",
                      memory->unmeasured ? "-" : bytes(rb_measured_bytes(memory)),
                      first ? bytes(memory->parameter_bytes) : NULL,
                      first ? bytes(memory->mxnet_cache_bytes) : NULL,
                      figure(RB_METRIC_SETUP, result), seconds(result->time.open_s),
                      seconds(result->time.plan_s), seconds(result->time.weights_s),
                      seconds(result->time.first_call_s), result->kernel}};
        g_array_append_val(rows, row);
        first = false;
    }
}

static void add_training_rows(GArray *rows, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_memory_record *memory = &result->memory;
        const struct rb_row row = {
            .cells = {rb_result_title(result), result->impl,
                      rb_intern_printf("%u", result->threads), seconds(result->time.forward_s),
                      seconds(result->time.backward_s),
                      memory->declared ? bytes(memory->workspace_bytes) : "-",
                      bytes(memory->mxnet_workspace_bytes), bytes(memory->mxnet_reserve_bytes)}};
        if (rb_result_is_training(result))
            g_array_append_val(rows, row);
    }
}

/* A table for each machine, of the cases that were timed there. */
static void describe_timed(GArray *section, const rb_overview *overview, const char *heading,
                           struct rb_row titles, void add_rows(GArray *, const GPtrArray *)) {
    g_autoptr(GPtrArray) machines = rb_group_by(overview->results, rb_machine_unless_compared);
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
        rb_add_figures(section, heading, rb_overview_machine(overview, first->run),
                       g_steal_pointer(&rows));
    }
}

static const void *why_no_counters(const void *run) {
    return ((const struct rb_run_record *)run)->machine.no_counters;
}

void rb_describe_counters(GArray *section, const rb_overview *overview, bool in_full) {
    const struct rb_row titles = {.cells = {"case", "impl", ">threads", ">cycles", ">instructions",
                                            ">in a cycle", ">cache misses"}};
    if (in_full)
        describe_timed(section, overview, "Hardware counters for a call", titles, add_counter_rows);
    if (rb_count_distinct(overview->runs, why_no_counters) > 0)
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_PLAIN,
                     rb_intern_printf("Hardware counters are not available: %s.",
                                      rb_list_distinct(overview->runs, why_no_counters)));
}

void rb_describe_speed(GArray *section, const rb_overview *overview) {
    const struct rb_row titles = {.cells = {"case", "impl", ">threads", ">median", ">95% interval",
                                            ">min", ">p95", ">mean", ">GFLOP/s", ">tokens/s",
                                            ">vs best", ">max error", ">RMS error"}};
    describe_timed(section, overview, "Speed", titles, add_speed_rows);
    const struct rb_row long_runs = {.cells = {"case", "impl", ">threads", ">calls", ">worst",
                                               ">at call", ">change with age", ">allocations"}};
    describe_timed(section, overview, "Long runs", long_runs, add_long_run_rows);
    const struct rb_row roofs = {
        .cells = {"case", "impl", ">threads", ">GFLOP/s", ">its roof", ">share", "bound by"}};
    describe_timed(section, overview, "Roofs", roofs, add_roof_rows);
}

void rb_describe_memory(GArray *section, const rb_overview *overview) {
    const struct rb_row titles = {.cells = {"case", "impl", ">threads", ">declared", ">measured",
                                            ">params", ">MXNet", ">set-up", ">open", ">plan",
                                            ">weights", ">first call", "kernel"}};
    describe_timed(section, overview, "Cache memory and set-up times", titles, add_memory_rows);
    const struct rb_row training = {.cells = {"case", "impl", ">threads", ">forward", ">backward",
                                              ">workspace", ">MXNet workspace", ">MXNet reserve"}};
    describe_timed(section, overview, "Training", training, add_training_rows);
}
