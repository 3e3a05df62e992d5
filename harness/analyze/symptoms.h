/* Whether a commit shows what is wrong with a bisection's BAD. A symptom is one of BAD's red
 * comparisons with GOOD. */
#ifndef RB_ANALYZE_SYMPTOMS_H
#define RB_ANALYZE_SYMPTOMS_H

#include "analyze/timeline.h"

/* The strongest sign among a commit's cases decides. */
enum rb_sign {
    RB_SIGN_ABSENT,
    RB_SIGN_LIKELY_ABSENT, /* Without a verdict, its estimate is nearer to GOOD than to BAD. */
    RB_SIGN_HIDDEN,        /* By another fault: a wrong result has no time. */
    RB_SIGN_LIKELY_PRESENT,
    RB_SIGN_PRESENT,
};

enum rb_sign rb_sign_of(const struct rb_comparison_record *symptom, const GArray *comparisons);

/* The metrics that are red in any of the symptoms. */
rb_metric_set rb_metrics_of_symptoms(const GPtrArray *symptoms);

#endif
