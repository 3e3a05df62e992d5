/* Comparisons from result files. */
#ifndef RB_ANALYZE_STORED_H
#define RB_ANALYZE_STORED_H

#include "model/case.h"
#include "store/results.h"

struct rb_gate_settings {
    double threshold, memory_threshold; /* Fractions; negative when not given. */
    bool any_machine;                   /* Compare times across CPUs and thread counts. */
    bool no_times;
    bool partial_baseline;    /* What it lacks may have been lost, rather than be new. */
    const char *const *impls; /* The labels to keep; NULL keeps all. */
    const GArray *cases;      /* The cases to keep, with their own thresholds; NULL keeps all. */
};

/* A case's own thresholds come first, then the flags', then the defaults. */
void rb_set_thresholds(struct rb_comparison_record *comparison,
                       const struct rb_gate_settings *settings, const struct rb_case *c);

/* Appends a struct rb_comparison_record for every result of either set. */
bool rb_compare_stored(const rb_results *baseline, const rb_results *candidate,
                       const struct rb_gate_settings *settings, GArray *comparisons,
                       GError **error);

/* Judges a live gate's comparisons again from their raw rounds. */
void rb_rejudge(rb_results *results, const struct rb_gate_settings *settings);

#endif
