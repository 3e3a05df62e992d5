/* How short the turns of a shared round are, from what each pace has shown on the case. */
#ifndef RB_TIMING_PACE_H
#define RB_TIMING_PACE_H

#include "timing/contender.h"

/* A brisk round has far shorter turns, and may run beside another launch's. That is quick to show
 * that the sides are equal, but slows the calls, and so may overstate a difference. */
enum rb_pace { RB_BRISK, RB_GENTLE, RB_PACE_COUNT };

struct rb_pace_history {
    GArray *slowdowns;  /* For each round, how many times as long its calls were as alone. */
    GArray *log_ratios; /* For each round that counts, between the sides. */
};

struct rb_pace_history rb_pace_history_new(void);
void rb_pace_history_clear(struct rb_pace_history *seen);

double rb_usual_slowdown(const struct rb_pace_history *seen);
bool rb_bears_brisk_rounds(const struct rb_pace_history *brisk);

/* Gentle once the sides seem to differ, so that no verdict of a change rests on brisk rounds; and
 * where those scatter more, as they do on weights that only just fit a cache. */
enum rb_pace rb_pace_for(const struct rb_contender pair[2],
                         const struct rb_pace_history seen[RB_PACE_COUNT], double threshold);

#endif
