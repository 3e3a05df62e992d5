/* Filters the records, keeps the latest of each case, and adds timelines, gaps and a summary. */
#include "overview/overview.h"

#include "base/groups.h"
#include "base/text.h"
#include "store/gaps.h"
#include "verdict/bisection.h"
#include "verdict/caveats.h"
#include "verdict/verdict.h"

const char *rb_overview_machine(const rb_overview *overview, const struct rb_run_record *run) {
    return overview->machines > 1 ? rb_machine_name(run) : "";
}

const char *rb_run_name(const rb_overview *overview, const struct rb_run_record *run) {
    guint index = 0;
    (void)g_ptr_array_find(overview->runs, run, &index);
    return rb_intern_printf("run %u", index + 1);
}

const struct rb_result_record *rb_conflicting_result(const rb_overview *overview,
                                                     const struct rb_result_record *result) {
    return g_hash_table_lookup(overview->conflicts, result);
}

const void *rb_result_machine(const void *result) {
    return rb_machine_name(((const struct rb_result_record *)result)->run);
}

const void *rb_machine_unless_compared(const void *result) {
    return rb_run_compares(rb_run_of(result)) ? NULL : rb_result_machine(result);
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

static void filter_results(GPtrArray *results, const rb_filter *filter) {
    guint kept = 0;
    for (guint i = 0; i < results->len; i++) {
        if (rb_filter_keeps_result(filter, results->pdata[i]))
            results->pdata[kept++] = results->pdata[i];
    }
    g_ptr_array_set_size(results, (gint)kept);
}

static void filter_comparisons(GPtrArray *comparisons, const rb_filter *filter) {
    guint kept = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        if (rb_filter_keeps_comparison(filter, comparisons->pdata[i]))
            comparisons->pdata[kept++] = comparisons->pdata[i];
    }
    g_ptr_array_set_size(comparisons, (gint)kept);
}

static size_t count_red(const rb_overview *overview) {
    size_t red = count_failures(overview->results);
    for (guint i = 0; i < overview->comparisons->len; i++)
        red += rb_verdict_is_red(
            ((const struct rb_comparison_record *)overview->comparisons->pdata[i])->verdict);
    return red;
}

static void apply_filter(rb_overview *overview, GPtrArray *all_comparisons,
                         const rb_filter *filter) {
    const size_t records = overview->results->len + overview->comparisons->len;
    const size_t red = count_red(overview);
    filter_results(overview->all_results, filter);
    filter_results(overview->results, filter);
    filter_comparisons(all_comparisons, filter);
    filter_comparisons(overview->comparisons, filter);
    overview->filter = filter->words;
    overview->filtered = records - overview->results->len - overview->comparisons->len;
    overview->filtered_red = red - count_red(overview);
}

static const void *subject_of(const void *item) {
    const struct rb_result_record *result = item;
    return rb_intern_printf("%p %p %p %u", rb_result_machine(result), rb_result_impl(result),
                            (const void *)rb_work_key(rb_result_identity(result)), result->threads);
}

static GHashTable *find_conflicts(const GPtrArray *results) {
    GHashTable *conflicts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) subjects = rb_group_by(results, subject_of);
    for (guint i = 0; i < subjects->len; i++) {
        const GPtrArray *group = subjects->pdata[i];
        for (guint j = 0; j < group->len; j++) {
            struct rb_result_record *failure = group->pdata[j];
            for (guint k = 0; rb_outcome_is_wrong(failure->status) && k < group->len; k++) {
                struct rb_result_record *pass = group->pdata[k];
                if (pass->status != RB_PASS || pass->run == failure->run)
                    continue;
                g_hash_table_insert(conflicts, failure, pass);
                g_hash_table_insert(conflicts, pass, failure);
            }
        }
    }
    return conflicts;
}

static bool has_an_answer(const rb_timeline *timeline) {
    if (timeline->is_bisection)
        return rb_culprit_is_an_answer(rb_culprit_of(timeline));
    for (size_t i = 0; i < timeline->commits->len; i++)
        for (size_t k = 0; k < rb_length(rb_commit_at(timeline, i)->against_anchor); k++)
            if (rb_comparison_at(rb_commit_at(timeline, i)->against_anchor, k)->verdict !=
                RB_VERDICT_NOT_COMPARED)
                return true;
    return false;
}

/* If there are no other records, the last timeline decides the exit code. It is OK once it has an
 * answer, since finding a regression is what it is for. */
static void add_timelines(rb_overview *overview, const rb_results *results) {
    GPtrArray *timelines = overview->timelines = rb_timelines_of(results);
    if (overview->records == 0 && timelines->len > 0)
        overview->summary.exit =
            has_an_answer(timelines->pdata[timelines->len - 1]) ? RB_EXIT_OK : RB_EXIT_NO_VERDICT;
    overview->records += timelines->len;
}

static const char *caveats_on(const rb_overview *overview) {
    const char *caveats = rb_caveats_on(overview->results, overview->comparisons);
    for (guint i = 0; i < overview->runs->len; i++)
        if (rb_anchor_of(overview->runs->pdata[i]).commit != NULL)
            caveats = rb_merged_caveats(caveats, rb_caveats_of_run(overview->runs->pdata[i]));
    if (overview->filtered > 0)
        caveats = rb_merged_caveats(caveats, rb_joined("only", " ", overview->filter));
    return caveats != NULL ? rb_printable(caveats) : NULL;
}

rb_overview *rb_overview_new(const rb_results *results, struct rb_overview_options options) {
    rb_overview *overview = g_new0(rb_overview, 1);
    overview->baseline = options.baseline;
    overview->runs = rb_runs_oldest_first(results->runs);
    overview->machines = rb_count_distinct(overview->runs, rb_run_machine);

    overview->all_results = rb_oldest_first(results->results);
    overview->results = rb_latest_results(overview->all_results);
    g_autoptr(GPtrArray) comparisons = rb_oldest_first(results->comparisons);
    overview->comparisons = rb_latest_comparisons(comparisons);
    if (options.filter != NULL && options.filter->words != NULL)
        apply_filter(overview, comparisons, options.filter);
    rb_sort_worst_first(overview->comparisons);
    overview->records = overview->results->len + overview->comparisons->len;
    overview->superseded = overview->all_results->len + comparisons->len - overview->records;
    overview->superseded_failures =
        count_failures(overview->all_results) - count_failures(overview->results);

    overview->gaps = rb_find_gaps(results, overview->runs, options.whole_sweeps);
    overview->summary = overview->filter != NULL
                            ? rb_summarize_selection(overview->results, overview->comparisons)
                            : rb_summarize_some(overview->results, overview->comparisons);
    add_timelines(overview, results);
    if (overview->gaps->len > 0 && overview->summary.exit == RB_EXIT_OK)
        overview->summary.exit = RB_EXIT_NO_VERDICT;
    overview->caveats = caveats_on(overview);
    overview->with_corners = g_ptr_array_ref(overview->results);
    leave_out_sound_corners(&overview->all_results);
    leave_out_sound_corners(&overview->results);
    overview->conflicts = find_conflicts(overview->results);
    return overview;
}

void rb_overview_free(rb_overview *overview) {
    g_ptr_array_unref(overview->runs);
    g_ptr_array_unref(overview->all_results);
    g_ptr_array_unref(overview->results);
    g_ptr_array_unref(overview->with_corners);
    g_ptr_array_unref(overview->comparisons);
    g_ptr_array_unref(overview->timelines);
    g_ptr_array_unref(overview->gaps);
    g_hash_table_unref(overview->conflicts);
    g_free(overview);
}
