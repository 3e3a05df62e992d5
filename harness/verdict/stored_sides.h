/* Which runs of two sets of result files are the baseline, and which the candidate. */
#ifndef RB_VERDICT_STORED_SIDES_H
#define RB_VERDICT_STORED_SIDES_H

#include "store/results.h"

/* Runs that both have stay on one side only: the candidate's if its latest is among them, and else
 * the baseline's. False, with nothing removed, if that would leave the baseline none. */
bool rb_separate_sides(rb_results *baseline, rb_results *candidate);

/* Removes the results that say nothing of an implementation's latest build: those of another build,
 * and those that a run which was cut short would have replaced. Failures stay. */
void rb_keep_latest_builds(rb_results *candidate);

/* Whether each of the candidate's implementations is known to be the baseline's latest code. */
bool rb_sides_have_same_code(const rb_results *baseline, const rb_results *candidate);

#endif
