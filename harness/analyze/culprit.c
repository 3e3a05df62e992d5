#include "analyze/culprit.h"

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

struct rb_finding rb_finding_of(const rb_timeline *bisection) {
    struct rb_finding finding = {.bad = rb_commit_at(bisection, bisection->commits->len - 1)};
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
