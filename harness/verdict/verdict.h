/* From two sides' status and metrics to a verdict, as harness/docs/measuring.md says. */
#ifndef RB_VERDICT_VERDICT_H
#define RB_VERDICT_VERDICT_H

#include "model/case.h"
#include "verdict/evidence.h"

#define RB_DEFAULT_THRESHOLD 0.03
/* The `accepted` text for a wrong baseline whose candidate is right. */
#define RB_ACCEPTED_AS_FIXED "--allow-fixed"

enum {
    /* After that many long runs, a call that was slow in each is taken for the kernel's own. */
    RB_RUNS_FOR_WORST = 3,
    /* On a busy machine that still happens by chance, so nothing is red on fewer than these. */
    RB_RUNS_TO_CONFIRM = RB_FIRST_LOOK,
};

struct rb_gate_settings {
    double threshold;                  /* A fraction; negative when not given. */
    struct rb_growth memory_threshold; /* Its share is negative when not given. */
    bool allow_fixed, strict;
    rb_metric_set metrics;
    bool metrics_were_given; /* --metrics was given, even if as "all", which is the empty set. */
    /* The rest is for stored results. */
    bool any_machine; /* Compare times across CPUs and thread counts. */
    bool no_times;
    /* Cases that the baseline lacks may have been lost, rather than be new. */
    bool partial_baseline;
    const char *const *impls; /* The labels to keep; NULL keeps all. */
    const GArray *cases;      /* The cases to keep, with their own thresholds; NULL keeps all. */
};

/* Sets the metrics to judge, and their thresholds: a case's own come first, then the flags', then
 * the defaults. The case may be NULL. */
void rb_set_thresholds(struct rb_comparison_record *comparison,
                       const struct rb_gate_settings *settings, const struct rb_case *c);

/* Puts the results in the place of the sides that the comparison had. */
void rb_set_sides(struct rb_comparison_record *comparison, const struct rb_result_record *baseline,
                  const struct rb_result_record *candidate);

/* Sets ratio, metrics, verdict and reason from the record alone, whose samples were taken in
 * pairs. */
void rb_judge_paired(struct rb_comparison_record *comparison);

/* Whether more samples of that kind could change the verdict. */
bool rb_needs_more(const struct rb_comparison_record *comparison, enum rb_source source);

/* As rb_judge_paired, for sides that were timed apart, with intervals widened by the record's
 * drift. */
void rb_judge_unpaired(struct rb_comparison_record *comparison, uint32_t candidate_rounds);

/* Judges from status and memory alone. */
void rb_judge_untimed(struct rb_comparison_record *comparison);

/* Judges from status alone, for sides that did not do the same work. The reason says how they
 * differ. */
void rb_judge_incomparable(struct rb_comparison_record *comparison, const char *reason);

/* Call this after judging with an accepted growth, which it removes. A regression that passed only
 * through that growth becomes red, and is marked as accepted. */
void rb_apply_accepted_growth(struct rb_comparison_record *comparison);

/* What --allow-fixed and --strict make of the verdict. */
void rb_apply_status_rules(struct rb_comparison_record *comparison,
                           const struct rb_gate_settings *settings);

/* Negative if `a` has the worse verdict, or the same and the larger ratio. */
int rb_compare_verdicts(const struct rb_comparison_record *a, const struct rb_comparison_record *b);
/* Sorts an array of pointers to comparisons. */
void rb_sort_worst_first(GPtrArray *comparisons);

/* Where a side's own reason explains the verdict, makes it the comparison's. */
void rb_explain_sides(struct rb_comparison_record *comparison, const char *baseline_reason,
                      const char *candidate_reason);

#endif
