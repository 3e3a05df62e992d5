/* Reads a bisection: which commits show the regression, and which of them is the first. */
#ifndef RB_VERDICT_BISECTION_H
#define RB_VERDICT_BISECTION_H

#include "verdict/timeline.h"

enum rb_finding_kind {
    RB_FOUND_NO_LOSS,          /* BAD is not shown to be worse than GOOD. */
    RB_FOUND_NOTHING_YET,      /* BAD is worse, and the search was cut short. */
    RB_FOUND_CULPRIT,          /* The culprit is worse than its parent, and BAD no worse than it. */
    RB_FOUND_FIRST_OF_SEVERAL, /* The culprit is worse than its parent, and BAD worse still. */
    RB_FOUND_GRADUAL_LOSS,     /* The culprit is the first over the limit, but by a small step. */
    RB_FOUND_UNCONFIRMED, /* The culprit's parent was not measured, or its failure did not recur. */
};

struct rb_culprit {
    enum rb_finding_kind kind;
    const struct rb_commit_record *bad, *culprit; /* The latter is NULL until it is found. */
};

struct rb_culprit rb_culprit_of(const rb_timeline *bisection);

static inline bool rb_culprit_is_an_answer(struct rb_culprit finding) {
    return finding.culprit != NULL && finding.kind != RB_FOUND_UNCONFIRMED;
}

/* Whether the candidate is worse in any of the comparisons, which may be NULL. */
bool rb_shows_a_loss(const GArray *comparisons);

/* Whether a commit shows what is wrong with a bisection's BAD. A symptom is one of BAD's red
 * comparisons with GOOD. */

/* The strongest sign among a commit's cases decides. */
enum rb_sign {
    RB_SIGN_ABSENT,
    RB_SIGN_LIKELY_ABSENT, /* Without a verdict, its estimate is nearer to GOOD than to BAD. */
    RB_SIGN_HIDDEN,        /* Another fault hides it: a wrong result has no time. */
    RB_SIGN_LIKELY_PRESENT,
    RB_SIGN_PRESENT,
};

enum rb_sign rb_sign_of(const struct rb_comparison_record *symptom, const GArray *comparisons);

/* The metrics that are red in any of the symptoms. */
rb_metric_set rb_metrics_of_symptoms(const GPtrArray *symptoms);

#endif
