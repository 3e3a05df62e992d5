#include "analyze/overview.h"

#include <stdio.h>

#include "analyze/gaps.h"
#include "base/groups.h"
#include "base/text.h"

const char *rb_overview_machine(const rb_overview *overview, const struct rb_run_record *run) {
    return overview->machines > 1 ? rb_machine_name(run) : "";
}

const void *rb_result_machine(const void *result) {
    return rb_machine_name(((const struct rb_result_record *)result)->run);
}

const void *rb_result_case(const void *result) {
    const struct rb_result_record *record = result;
    return rb_joined(rb_work_key(rb_result_identity(record)), "\n", rb_result_conditions(record));
}

const void *rb_result_case_and_threads(const void *result) {
    return rb_intern_printf("%p %u", rb_result_case(result),
                            ((const struct rb_result_record *)result)->threads);
}

const void *rb_result_impl(const void *result) {
    return rb_intern(((const struct rb_result_record *)result)->impl);
}

const void *rb_timed_result_machine(const void *result) {
    return rb_result_is_timed(result) ? rb_result_machine(result) : NULL;
}

const void *rb_comparison_sides(const void *comparison) {
    const struct rb_comparison_record *record = comparison;
    return rb_joined(rb_machine_name(record->run), "\n",
                     rb_joined(record->baseline.impl, "\n", record->candidate.impl));
}

static int worst_first(const void *a, const void *b) {
    const struct rb_comparison_record *left = *(void *const *)a, *right = *(void *const *)b;
    if (left->verdict != right->verdict)
        return left->verdict < right->verdict ? -1 : 1;
    return (left->ratio.value < right->ratio.value) - (left->ratio.value > right->ratio.value);
}

static size_t count_failures(const GPtrArray *results) {
    size_t failures = 0;
    for (guint i = 0; i < results->len; i++)
        failures += rb_outcome_is_wrong(((struct rb_result_record *)results->pdata[i])->status);
    return failures;
}

static const void *unless_sound_corner(const void *item) {
    const struct rb_result_record *result = item;
    return result->corner && !rb_outcome_is_wrong(result->status) ? NULL : result;
}

static void leave_out_sound_corners(GPtrArray **results) {
    g_autoptr(GPtrArray) all = *results;
    *results = rb_distinct(all, unless_sound_corner);
}

rb_overview *rb_overview_new(const rb_results *results, bool whole_sweeps) {
    rb_overview *overview = g_new0(rb_overview, 1);
    overview->runs = rb_runs_oldest_first(results->runs);
    overview->machines = rb_count_distinct(overview->runs, rb_run_machine);

    overview->history = rb_oldest_first(results->results);
    overview->results = rb_latest_results(overview->history);
    g_autoptr(GPtrArray) comparisons = rb_oldest_first(results->comparisons);
    overview->comparisons = rb_latest_comparisons(comparisons);
    g_ptr_array_sort(overview->comparisons, worst_first);
    overview->superseded = overview->history->len - overview->results->len + comparisons->len -
                           overview->comparisons->len;
    overview->superseded_failures =
        count_failures(overview->history) - count_failures(overview->results);

    overview->gaps = rb_find_gaps(results, overview->runs, whole_sweeps);
    for (guint i = 0; whole_sweeps && i < overview->gaps->len; i++)
        fprintf(stderr, "rnnbench: warning: %s\n", rb_printable(overview->gaps->pdata[i]));
    overview->summary = rb_summarize_some(overview->results, overview->comparisons);
    if (overview->gaps->len > 0 && overview->summary.exit == RB_EXIT_OK)
        overview->summary.exit = RB_EXIT_NO_VERDICT;
    leave_out_sound_corners(&overview->history);
    leave_out_sound_corners(&overview->results);
    return overview;
}

void rb_overview_free(rb_overview *overview) {
    g_ptr_array_unref(overview->runs);
    g_ptr_array_unref(overview->history);
    g_ptr_array_unref(overview->results);
    g_ptr_array_unref(overview->comparisons);
    g_ptr_array_unref(overview->gaps);
    g_free(overview);
}
