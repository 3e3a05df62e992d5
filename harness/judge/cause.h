/* Finds the usual slip that gives a kernel's wrong outputs. */
#ifndef RB_JUDGE_CAUSE_H
#define RB_JUDGE_CAUSE_H

#include "judge/outputs.h"
#include "judge/slips.h"

/* The operations that all searches of a run may share: a few seconds' worth. */
#define RB_SLIP_BUDGET 1e10

/* Describes the slip that gives these outputs, or returns NULL if none does. It subtracts what it
 * spends from `budget`, and makes a short search even when that is used up. */
const char *rb_find_slip(const struct rb_wrong_outputs *outputs, enum rb_slip_scope scope,
                         double *budget);

#endif
