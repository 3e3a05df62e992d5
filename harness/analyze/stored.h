/* Comparisons from result files. */
#ifndef RB_ANALYZE_STORED_H
#define RB_ANALYZE_STORED_H

#include "analyze/verdict.h"
#include "store/results.h"

/* Appends a struct rb_comparison_record for the latest results of either set. */
bool rb_compare_stored(const rb_results *baseline, const rb_results *candidate,
                       const struct rb_gate_settings *settings, GArray *comparisons,
                       GError **error);

/* Judges a live gate's comparisons again from their raw rounds. */
void rb_rejudge(rb_results *results, const struct rb_gate_settings *settings);

#endif
