/* Tests each commit of a bisection for the bad commit's symptoms, and classifies the outcome. */
#include "verdict/bisection.h"

#include "verdict/metrics.h"

bool rb_shows_a_loss(const GArray *comparisons) {
    g_autoptr(GPtrArray) worse = rb_worse_cases(comparisons);
    return worse->len > 0;
}

static bool has_figures(const struct rb_commit_record *culprit) {
    g_autoptr(GPtrArray) worse = rb_worse_cases(culprit->against_anchor);
    for (guint i = 0; i < worse->len; i++)
        if (((const struct rb_comparison_record *)worse->pdata[i])->metrics == NULL)
            return false;
    for (size_t i = 0; i < rb_length(culprit->against_earlier); i++)
        if (rb_comparison_at(culprit->against_earlier, i)->metrics != NULL)
            return true;
    return false;
}

struct rb_culprit rb_culprit_of(const rb_timeline *bisection) {
    struct rb_culprit finding = {.bad = rb_commit_at(bisection, bisection->commits->len - 1)};
    for (size_t i = 0; i < bisection->commits->len; i++)
        if (rb_commit_at(bisection, i)->mark == RB_MARK_CULPRIT)
            finding.culprit = rb_commit_at(bisection, i);
    if (finding.culprit == NULL)
        finding.kind = finding.bad->mark == RB_MARK_BAD ? RB_FOUND_NOTHING_YET : RB_FOUND_NO_LOSS;
    else if (!rb_shows_a_loss(finding.culprit->against_earlier))
        finding.kind = has_figures(finding.culprit) ? RB_FOUND_GRADUAL_LOSS : RB_FOUND_UNCONFIRMED;
    else if (finding.bad != finding.culprit && rb_shows_a_loss(finding.bad->against_earlier))
        finding.kind = RB_FOUND_FIRST_OF_SEVERAL;
    else
        finding.kind = RB_FOUND_CULPRIT;
    return finding;
}

static enum rb_sign sign_in_metric(const struct rb_metric_record *at_bad,
                                   const struct rb_metric_record *here) {
    if (here == NULL)
        return RB_SIGN_HIDDEN;
    if (rb_verdict_is_red(here->verdict))
        return RB_SIGN_PRESENT;
    if (here->verdict != RB_VERDICT_INCONCLUSIVE)
        return RB_SIGN_ABSENT;
    return here->ratio.value > sqrt(at_bad->ratio.value) ? RB_SIGN_LIKELY_PRESENT
                                                         : RB_SIGN_LIKELY_ABSENT;
}

enum rb_sign rb_sign_of(const struct rb_comparison_record *symptom, const GArray *comparisons) {
    const struct rb_comparison_record *here = rb_same_case_in(comparisons, symptom);
    if (here == NULL || here->baseline.status != symptom->baseline.status)
        return RB_SIGN_HIDDEN;
    if (symptom->candidate.status != RB_PASS) {
        if (here->verdict == symptom->verdict)
            return RB_SIGN_PRESENT;
        return here->candidate.status == RB_PASS || here->candidate.status == here->baseline.status
                   ? RB_SIGN_ABSENT
                   : RB_SIGN_HIDDEN;
    }
    enum rb_sign strongest = RB_SIGN_ABSENT;
    for (size_t id = 0; id < rb_metric_count; id++) {
        const struct rb_metric *metric = &rb_metrics[id];
        if (!rb_is_red_in(symptom, metric))
            continue;
        const enum rb_sign sign =
            sign_in_metric(rb_judged(symptom, metric), rb_judged(here, metric));
        strongest = MAX(strongest, sign);
    }
    return strongest;
}

rb_metric_set rb_metrics_of_symptoms(const GPtrArray *symptoms) {
    rb_metric_set metrics = 0;
    for (guint i = 0; i < symptoms->len; i++)
        for (size_t id = 0; id < rb_metric_count; id++)
            metrics |= rb_is_red_in(symptoms->pdata[i], &rb_metrics[id]) ? rb_metric_bit(id) : 0;
    return metrics;
}
