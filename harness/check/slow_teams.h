/* Tells a call that is slow, because its team has more threads than it gets CPUs, from one that
 * hangs. On a busy machine that can be any team. A kernel that starts its team for each row can
 * take a thousand times as long there. */
#ifndef RB_CHECK_SLOW_TEAMS_H
#define RB_CHECK_SLOW_TEAMS_H

#include <stdbool.h>

struct rb_check_step;
struct rb_trial;

typedef bool rb_step_taker(struct rb_trial *trial, const struct rb_check_step *step);

/* Call this after `take` has failed on the step. True if it was only slow, and passed with more
 * time. */
bool rb_passes_given_time(struct rb_trial *trial, const struct rb_check_step *step,
                          rb_step_taker *take);

#endif
