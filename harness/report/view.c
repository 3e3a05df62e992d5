#include "report/view.h"

#include <stdio.h>

#include "report/gaps.h"
#include "report/groups.h"
#include "report/text.h"

const char *rb_machine_name(const struct rb_run_record *run) {
    const struct rb_machine *machine = &run->machine;
    return rb_joined(
        rb_joined(machine->cpu != NULL ? machine->cpu : "unknown CPU", ", ", machine->arch), ", ",
        machine->cpus > 0 ? rb_counted(machine->cpus, "CPU") : NULL);
}

const char *rb_view_machine(const rb_view *view, const struct rb_run_record *run) {
    return view->machines > 1 ? rb_machine_name(run) : "";
}

const char *rb_commit_name(const struct rb_run_record *run) {
    return run->git_commit != NULL
               ? rb_intern_printf("%.9s%s", run->git_commit, run->git_dirty ? "+" : "")
               : NULL;
}

const char *rb_impl_description(const struct rb_run_record *run, const char *label) {
    for (size_t i = 0; i < rb_length(run->impls); i++) {
        const struct rb_impl_record *impl = &g_array_index(run->impls, struct rb_impl_record, i);
        if (g_strcmp0(impl->label, label) != 0)
            continue;
        const char *details = rb_joined(impl->version, ", ", impl->env);
        if (*details != '\0')
            return rb_intern_printf("%s (%s)", label, details);
    }
    return rb_intern(label != NULL ? label : "?");
}

static const void *run_key(const void *record) {
    return rb_run_of(record);
}

GPtrArray *rb_runs_of(const GPtrArray *records) {
    GPtrArray *runs = rb_distinct(records, run_key);
    for (guint i = 0; i < runs->len; i++)
        runs->pdata[i] = (void *)rb_run_of(runs->pdata[i]);
    return runs;
}

const void *rb_run_machine(const void *run) {
    return rb_machine_name(run);
}

const void *rb_result_machine(const void *result) {
    return rb_machine_name(((const struct rb_result_record *)result)->run);
}

const void *rb_result_case(const void *result) {
    const struct rb_result_record *record = result;
    return rb_joined(RB_TITLE_OF(record), " in ", record->name != NULL ? record->file : NULL);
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

/* A later `check` does not replace a timed result, nor a `run` the finding of a `check`. */
static const void *result_identity(const void *item) {
    const struct rb_result_record *result = item;
    return rb_intern_printf("%p %p %p %p %u", rb_result_machine(result), rb_result_case(result),
                            rb_result_impl(result), (const void *)result->run->verb,
                            result->threads);
}

static const void *comparison_identity(const void *item) {
    const struct rb_comparison_record *comparison = item;
    return rb_intern_printf("%p %p %u", rb_comparison_sides(comparison),
                            (const void *)RB_TITLE_OF(comparison), comparison->threads);
}

static int by_start(const void *a, const void *b) {
    return g_strcmp0((*(struct rb_run_record *const *)a)->started,
                     (*(struct rb_run_record *const *)b)->started);
}

static int by_start_of_run(const void *a, const void *b) {
    return by_start(*(void *const *)a, *(void *const *)b);
}

static int worst_first(const void *a, const void *b) {
    const struct rb_comparison_record *left = *(void *const *)a, *right = *(void *const *)b;
    if (left->verdict != right->verdict)
        return left->verdict < right->verdict ? -1 : 1;
    return (left->ratio.value < right->ratio.value) - (left->ratio.value > right->ratio.value);
}

static GPtrArray *oldest_first(GArray *records) {
    GPtrArray *sorted = rb_pointers_to(records);
    g_ptr_array_sort(sorted, by_start_of_run);
    return sorted;
}

/* Records of one run never replace each other. */
static GPtrArray *latest_of(const GPtrArray *records, rb_group_key *identity) {
    GPtrArray *latest = g_ptr_array_new();
    g_autoptr(GPtrArray) groups = rb_group_by(records, identity);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        for (guint j = 0; j < group->len; j++) {
            if (rb_run_of(group->pdata[j]) == rb_run_of(group->pdata[group->len - 1]))
                g_ptr_array_add(latest, group->pdata[j]);
        }
    }
    return latest;
}

static size_t count_failures(const GPtrArray *results) {
    size_t failures = 0;
    for (guint i = 0; i < results->len; i++)
        failures += rb_outcome_is_wrong(((struct rb_result_record *)results->pdata[i])->status);
    return failures;
}

rb_view *rb_view_new(const rb_results *results, bool whole_sweeps) {
    rb_view *view = g_new0(rb_view, 1);
    view->runs = g_ptr_array_new();
    g_ptr_array_extend(view->runs, results->runs, NULL, NULL);
    g_ptr_array_sort(view->runs, by_start);
    view->machines = rb_count_distinct(view->runs, rb_run_machine);

    view->history = oldest_first(results->results);
    view->results = latest_of(view->history, result_identity);
    g_autoptr(GPtrArray) comparisons = oldest_first(results->comparisons);
    view->comparisons = latest_of(comparisons, comparison_identity);
    g_ptr_array_sort(view->comparisons, worst_first);
    view->superseded =
        view->history->len - view->results->len + comparisons->len - view->comparisons->len;
    view->superseded_failures = count_failures(view->history) - count_failures(view->results);

    view->gaps = rb_find_gaps(results, view->runs, whole_sweeps);
    for (guint i = 0; whole_sweeps && i < view->gaps->len; i++)
        fprintf(stderr, "rnnbench: warning: %s\n", rb_printable(view->gaps->pdata[i]));
    view->summary = rb_summarize_some(view->results, view->comparisons);
    if (view->gaps->len > 0 && view->summary.exit == RB_EXIT_OK)
        view->summary.exit = RB_EXIT_NO_VERDICT;
    return view;
}

void rb_view_free(rb_view *view) {
    g_ptr_array_unref(view->runs);
    g_ptr_array_unref(view->history);
    g_ptr_array_unref(view->results);
    g_ptr_array_unref(view->comparisons);
    g_ptr_array_unref(view->gaps);
    g_free(view);
}
