#include "analyze/symptoms.h"

#include "analyze/metrics.h"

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
