/* Verdicts from result files: two stored runs against each other, or a stored comparison judged
 * again. */
#ifndef RB_VERDICT_STORED_H
#define RB_VERDICT_STORED_H

#include "store/results.h"
#include "verdict/verdict.h"

/* Appends a struct rb_comparison_record for the latest results of either set. */
bool rb_compare_stored(const rb_results *baseline, const rb_results *candidate,
                       const struct rb_gate_settings *settings, GArray *comparisons,
                       GError **error);

/* Judges a live gate's comparisons again from their raw rounds. */
void rb_rejudge(rb_results *results, const struct rb_gate_settings *settings);

#endif
