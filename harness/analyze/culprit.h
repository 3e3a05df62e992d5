/* What a bisection's records come to. */
#ifndef RB_ANALYZE_CULPRIT_H
#define RB_ANALYZE_CULPRIT_H

#include "analyze/timeline.h"

enum rb_finding_kind {
    RB_FOUND_NO_LOSS,          /* BAD is not shown to be worse than GOOD. */
    RB_FOUND_NOTHING_YET,      /* It is, and the search was cut short. */
    RB_FOUND_CULPRIT,          /* It is worse than its parent, and BAD no worse than it. */
    RB_FOUND_FIRST_OF_SEVERAL, /* It is worse than its parent, and BAD worse than it. */
    RB_FOUND_GRADUAL_LOSS,     /* It is the first over the limit, by a step that is not. */
    RB_FOUND_UNCONFIRMED,      /* Its parent could not be measured, or its failure did not recur. */
};

struct rb_finding {
    enum rb_finding_kind kind;
    const struct rb_commit_record *bad, *culprit; /* The latter is NULL until it is found. */
};

struct rb_finding rb_finding_of(const rb_timeline *bisection);

static inline bool rb_finding_is_an_answer(struct rb_finding finding) {
    return finding.culprit != NULL && finding.kind != RB_FOUND_UNCONFIRMED;
}

/* Whether the candidate is worse in any of the comparisons, which may be NULL. */
bool rb_shows_a_loss(const GArray *comparisons);

#endif
