/* Phrases for ratios, intervals, statuses and comparisons. */
#include "report/phrases.h"

#include "base/text.h"
#include "base/units.h"
#include "verdict/metrics.h"

enum rb_tone rb_verdict_tone(enum rb_verdict verdict) {
    if (rb_verdict_is_red(verdict))
        return RB_TONE_BAD;
    if (verdict == RB_VERDICT_INCONCLUSIVE)
        return RB_TONE_UNSURE;
    return verdict == RB_VERDICT_FASTER || verdict == RB_VERDICT_FIXED ? RB_TONE_GOOD
                                                                       : RB_TONE_PLAIN;
}

const char *rb_ratio_interval(struct rb_ratio ratio) {
    return ratio.low > 0 && isfinite(ratio.high)
               ? rb_intern_printf("%.3f .. %.3f", ratio.low, ratio.high)
               : NULL;
}

const char *rb_change_interval(struct rb_ratio ratio) {
    return ratio.low > 0 && isfinite(ratio.high)
               ? rb_intern_printf("%s .. %s", rb_format_change(ratio.low).text,
                                  rb_format_change(ratio.high).text)
               : NULL;
}

const char *rb_ratio_text(struct rb_ratio ratio) {
    const char *interval = rb_ratio_interval(ratio);
    return rb_intern_printf("%.3f (%s)", ratio.value, interval != NULL ? interval : "no interval");
}

const char *rb_in_cases(size_t count, size_t total) {
    if (total == 1)
        return "";
    return count == total ? rb_intern_printf(" in all %zu cases", total)
                          : rb_intern_printf(" in %zu of %zu cases", count, total);
}

/* A difference is claimed only where the interval shows it. */
static const char *time_clause(struct rb_ratio mean, const char *candidate, const char *baseline) {
    if (mean.high < 1)
        return rb_intern_printf("%s is %s as fast as %s", candidate, rb_times_text(1 / mean.value),
                                baseline);
    if (mean.low > 1)
        return rb_intern_printf("%s takes %s as long as %s", candidate, rb_times_text(mean.value),
                                baseline);
    return rb_intern_printf("%s's time is %s against %s's, within noise", candidate,
                            rb_format_change(mean.value).text, baseline);
}

static size_t count_red(const GPtrArray *comparisons, const struct rb_metric *metric) {
    size_t count = 0;
    for (guint i = 0; i < comparisons->len; i++)
        count += rb_is_red_in(comparisons->pdata[i], metric);
    return count;
}

const char *rb_comparison_sentence(const GPtrArray *comparisons) {
    const struct rb_comparison_record *first = comparisons->pdata[0];
    const struct rb_ratio mean = rb_summarize_some(NULL, comparisons).geomean;
    if (!(mean.value > 0))
        return NULL;
    const char *clauses = NULL;
    for (size_t id = 0; id < rb_metric_count; id++) {
        const size_t count = count_red(comparisons, &rb_metrics[id]);
        const bool said = id == RB_METRIC_TIME && comparisons->len == 1;
        if (count > 0 && !said)
            clauses = rb_joined(clauses, ", ",
                                rb_intern_printf("%s%s", rb_metrics[id].red_words,
                                                 rb_in_cases(count, comparisons->len)));
    }
    bool excess_cpus = false;
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        excess_cpus |= comparison->baseline.excess_cpus || comparison->candidate.excess_cpus;
    }
    if (excess_cpus)
        clauses = rb_joined(clauses, ", ", "a side took more CPUs than it was given");
    const char *time =
        time_clause(mean, rb_printable(first->candidate.impl), rb_printable(first->baseline.impl));
    return rb_joined(rb_joined(time, " ", comparisons->len > 1 ? "overall" : NULL), "; ", clauses);
}

const char *rb_status_words(const rb_overview *overview, const struct rb_result_record *result) {
    const bool disputed = rb_conflicting_result(overview, result) != NULL;
    return rb_joined(rb_outcome_name(result->status), " in ",
                     disputed ? rb_run_name(overview, result->run) : NULL);
}

const char *rb_without_figures(const char *remark) {
    g_autoptr(GString) kind = g_string_new(NULL);
    for (const char *c = remark; c != NULL && *c != '\0'; c++) {
        if (!g_ascii_isdigit(*c) && *c != '.')
            g_string_append_c(kind, *c);
    }
    static const char *const units[][2] = {
        {" us", " s"}, {" ms", " s"}, {" KiB", " B"}, {" MiB", " B"}, {" GiB", " B"}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        g_string_replace(kind, units[i][0], units[i][1], 0);
    return rb_intern(kind->str);
}
