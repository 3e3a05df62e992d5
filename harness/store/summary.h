/* What a set of records comes to. */
#ifndef RB_STORE_SUMMARY_H
#define RB_STORE_SUMMARY_H

#include "store/results.h"

enum rb_exit {
    RB_EXIT_OK = 0,
    RB_EXIT_WRONG = 1,
    RB_EXIT_USAGE = 2,
    RB_EXIT_REGRESSION = 3,
    RB_EXIT_NO_VERDICT = 4,
    RB_EXIT_HARNESS = 5,
};

/* What --known accepts, and a gate's corners that are not wrong, are counted apart. */
struct rb_summary {
    size_t outcomes[RB_SKIPPED + 1];
    size_t verdicts[RB_VERDICT_NOT_COMPARED + 1];
    size_t accepted_results, accepted_comparisons;
    size_t accepted_regressions;                      /* Of the latter, those that were measured. */
    size_t corners[RB_SKIPPED + 1], accepted_corners; /* All corners, the wrong ones too. */
    size_t vacuous;    /* Of the skipped: no wrong answer could have been told from a right one. */
    size_t unmeasured; /* Inconclusive comparisons that have no ratio at all. */
    size_t unmet;      /* Cases that --strict required, and that were not compared. */
    /* The required implementations that ran no case, with commas; or NULL. */
    const char *idle_impls;
    const char *barely_tested; /* Those that took too little of a battery, likewise. */
    struct rb_ratio geomean;   /* Over the comparisons that have a ratio. */
    /* The worst of: wrong, a regression, no verdict, fine. */
    enum rb_exit exit;
};

/* Summarises the records that no later one replaces. */
struct rb_summary rb_summarize(const rb_results *results);

/* Summarises arrays of pointers to records. Either may be NULL. */
struct rb_summary rb_summarize_some(const GPtrArray *results, const GPtrArray *comparisons);

/* The same for records that a filter picked, which need not include every implementation. */
struct rb_summary rb_summarize_selection(const GPtrArray *results, const GPtrArray *comparisons);

/* The labels that the runs of these results required, and that ran none of them. Free it. */
GPtrArray *rb_idle_impls(const GPtrArray *results);

/* Failed, crashed or hung. */
static inline size_t rb_count_wrong(const struct rb_summary *summary) {
    return summary->outcomes[RB_FAIL] + summary->outcomes[RB_CRASH] + summary->outcomes[RB_TIMEOUT];
}

#endif
