#include "analyze/summary.h"

#include <math.h>

/* The cases' own noise is independent and adds in quadrature. Drift moves them all together, so it
 * stays whole. */
static struct rb_ratio geometric_mean(const GPtrArray *comparisons) {
    double count = 0, log_sum = 0, own_squares = 0, drift_sum = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        const struct rb_ratio ratio = comparison->ratio;
        if (!(ratio.value > 0))
            continue;
        const double half_width = ratio.low > 0 ? log(ratio.high / ratio.low) / 2 : INFINITY;
        const double drift = log1p(comparison->drift);
        count++;
        log_sum += log(ratio.value);
        own_squares += pow(fmax(half_width - drift, 0), 2);
        drift_sum += drift;
    }
    if (count == 0)
        return (struct rb_ratio){0};
    const double center = log_sum / count, half_width = (sqrt(own_squares) + drift_sum) / count;
    return (struct rb_ratio){exp(center), exp(center - half_width), exp(center + half_width)};
}

static enum rb_exit worst_of(const struct rb_summary *summary, bool compared) {
    const size_t *verdicts = summary->verdicts;
    if (rb_count_wrong(summary) || verdicts[RB_VERDICT_WRONG])
        return RB_EXIT_WRONG;
    if (verdicts[RB_VERDICT_MISSING] || verdicts[RB_VERDICT_SLOWER] ||
        verdicts[RB_VERDICT_MORE_MEMORY])
        return RB_EXIT_REGRESSION;
    const size_t good = compared ? verdicts[RB_VERDICT_SAME] + verdicts[RB_VERDICT_FASTER]
                                 : summary->outcomes[RB_PASS];
    return good == 0 || verdicts[RB_VERDICT_INCONCLUSIVE] ? RB_EXIT_NO_VERDICT : RB_EXIT_OK;
}

struct rb_summary rb_summarize_some(const GPtrArray *results, const GPtrArray *comparisons) {
    struct rb_summary summary = {0};
    for (guint i = 0; results != NULL && i < results->len; i++)
        summary.outcomes[((const struct rb_result_record *)results->pdata[i])->status]++;
    const bool compared = comparisons != NULL && comparisons->len > 0;
    for (guint i = 0; compared && i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        summary.verdicts[comparison->verdict]++;
        summary.unmeasured +=
            comparison->verdict == RB_VERDICT_INCONCLUSIVE && !(comparison->ratio.value > 0);
    }
    if (compared)
        summary.geomean = geometric_mean(comparisons);
    summary.exit = worst_of(&summary, compared);
    return summary;
}

struct rb_summary rb_summarize(const rb_results *results) {
    g_autoptr(GPtrArray) all_results = rb_pointers_to(results->results);
    g_autoptr(GPtrArray) all_comparisons = rb_pointers_to(results->comparisons);
    return rb_summarize_some(all_results, all_comparisons);
}
