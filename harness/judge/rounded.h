/* Judges the forward pass of a kernel that rounds: each element against a limit of its own. */
#ifndef RB_JUDGE_ROUNDED_H
#define RB_JUDGE_ROUNDED_H

#include "data/precision.h"
#include "judge/compare.h"

/* `actual` has y, hn and cn, by slot. An element's share leaves out its last rounding. */
void rb_judge_rounded(rb_dataset *data, const struct rb_precision *precision,
                      const float *const *actual, bool accumulated,
                      const struct rb_tolerances *tolerances, struct rb_judgement *judgement);

#endif
