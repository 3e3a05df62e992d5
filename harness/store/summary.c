/* Counts statuses and verdicts, averages the ratios, and decides the exit code. */
#include "store/summary.h"

#include <math.h>

#include "base/text.h"
#include "store/identity.h"
#include "store/scope.h"

/* The cases' own noise is independent and adds in quadrature. Drift moves them all together, so it
 * stays whole. */
static struct rb_ratio geometric_mean(const GPtrArray *comparisons) {
    double count = 0, log_sum = 0, squares_below = 0, squares_above = 0, drift_sum = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        const struct rb_ratio ratio = comparison->ratio;
        if (!(ratio.value > 0))
            continue;
        const double drift = log1p(comparison->drift);
        count++;
        log_sum += log(ratio.value);
        squares_below += pow(fmax(log(ratio.value / ratio.low) - drift, 0), 2);
        squares_above += pow(fmax(log(ratio.high / ratio.value) - drift, 0), 2);
        drift_sum += drift;
    }
    if (count == 0)
        return (struct rb_ratio){0};
    return (struct rb_ratio){exp(log_sum / count),
                             exp((log_sum - sqrt(squares_below) - drift_sum) / count),
                             exp((log_sum + sqrt(squares_above) + drift_sum) / count)};
}

static enum rb_exit worst_of(const struct rb_summary *summary, bool compared) {
    const size_t *verdicts = summary->verdicts;
    if (rb_count_wrong(summary) || verdicts[RB_VERDICT_WRONG])
        return RB_EXIT_WRONG;
    if (verdicts[RB_VERDICT_MISSING] || verdicts[RB_VERDICT_SLOWER] ||
        verdicts[RB_VERDICT_MORE_MEMORY])
        return RB_EXIT_REGRESSION;
    const size_t good = compared ? verdicts[RB_VERDICT_SAME] + verdicts[RB_VERDICT_FASTER] +
                                       verdicts[RB_VERDICT_FIXED] + summary->accepted_regressions
                                 : summary->outcomes[RB_PASS] + summary->accepted_results;
    if (good == 0 || verdicts[RB_VERDICT_INCONCLUSIVE] || summary->unmet ||
        summary->idle_impls != NULL || summary->barely_tested != NULL)
        return RB_EXIT_NO_VERDICT;
    return RB_EXIT_OK;
}

GPtrArray *rb_idle_impls(const GPtrArray *results) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        if (rb_result_ran(result))
            g_hash_table_add(seen, (char *)result->impl);
    }
    GPtrArray *labels = g_ptr_array_new();
    g_autoptr(GPtrArray) runs = rb_runs_of(results);
    for (guint i = 0; i < runs->len; i++) {
        const GArray *impls = ((const struct rb_run_record *)runs->pdata[i])->impls;
        for (size_t j = 0; j < rb_length(impls); j++) {
            const struct rb_impl_record *impl = &g_array_index(impls, struct rb_impl_record, j);
            if (impl->required && g_hash_table_add(seen, (char *)impl->label))
                g_ptr_array_add(labels, (char *)impl->label);
        }
    }
    return labels;
}

/* Frees the labels. */
static const char *with_commas(GPtrArray *labels) {
    const char *text = NULL;
    for (guint i = 0; i < labels->len; i++)
        text = rb_joined(text, ", ", labels->pdata[i]);
    g_ptr_array_unref(labels);
    return text;
}

static bool has_vacuous_check(const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->checks); i++) {
        if (g_array_index(result->checks, struct rb_check_record, i).verdict == RB_CHECK_VACUOUS)
            return true;
    }
    return false;
}

static void count_result(struct rb_summary *summary, const struct rb_result_record *result) {
    summary->corners[result->status] += result->corner;
    if (rb_result_is_accepted(result)) {
        summary->accepted_results++;
        summary->accepted_corners += result->corner;
    } else if (!result->corner || rb_outcome_is_wrong(result->status)) {
        summary->outcomes[result->status]++;
        summary->vacuous += result->status == RB_SKIPPED && has_vacuous_check(result);
    }
}

static void count_comparison(struct rb_summary *summary,
                             const struct rb_comparison_record *comparison) {
    if (rb_comparison_is_accepted(comparison))
        summary->accepted_comparisons++;
    else
        summary->verdicts[comparison->verdict]++;
    summary->accepted_regressions +=
        rb_comparison_is_accepted(comparison) && comparison->metrics != NULL;
    summary->unmet += comparison->required;
    summary->unmeasured +=
        comparison->verdict == RB_VERDICT_INCONCLUSIVE && !(comparison->ratio.value > 0);
}

static bool is_from_a_gate(const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++) {
        if (!rb_run_compares(rb_run_of(results->pdata[i])))
            return false;
    }
    return true;
}

static struct rb_summary summarize(const GPtrArray *results, const GPtrArray *comparisons,
                                   bool is_whole) {
    struct rb_summary summary = {0};
    if (is_whole) {
        summary.idle_impls = with_commas(rb_idle_impls(results));
        summary.barely_tested = with_commas(rb_barely_tested_impls(results));
    }
    for (guint i = 0; results != NULL && i < results->len; i++)
        count_result(&summary, results->pdata[i]);
    const bool compared = comparisons != NULL && comparisons->len > 0;
    for (guint i = 0; compared && i < comparisons->len; i++)
        count_comparison(&summary, comparisons->pdata[i]);
    if (compared)
        summary.geomean = geometric_mean(comparisons);
    summary.exit = worst_of(&summary, compared || results == NULL || is_from_a_gate(results));
    return summary;
}

struct rb_summary rb_summarize_some(const GPtrArray *results, const GPtrArray *comparisons) {
    return summarize(results, comparisons, results != NULL);
}

struct rb_summary rb_summarize_selection(const GPtrArray *results, const GPtrArray *comparisons) {
    return summarize(results, comparisons, false);
}

struct rb_summary rb_summarize(const rb_results *results) {
    g_autoptr(GPtrArray) all_results = rb_oldest_first(results->results);
    g_autoptr(GPtrArray) all_comparisons = rb_oldest_first(results->comparisons);
    g_autoptr(GPtrArray) latest_results = rb_latest_results(all_results);
    g_autoptr(GPtrArray) latest_comparisons = rb_latest_comparisons(all_comparisons);
    return rb_summarize_some(latest_results, latest_comparisons);
}
