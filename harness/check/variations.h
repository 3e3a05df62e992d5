/* Other sizes of a case, and what a call of one costs. */
#ifndef RB_CHECK_VARIATIONS_H
#define RB_CHECK_VARIATIONS_H

#include "model/case.h"

/* Checks spend this much on extras that only small cases can afford. */
#define RB_SPARE_COST 2e7

/* Of making one call and judging it. In operations, not seconds, so that every machine makes the
 * same calls. */
double rb_call_cost(const struct rb_problem *problem);

/* The case with another seq and batch, and ragged lengths if it had any. */
struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch);

/* The same network with few enough steps and rows for a call to be cheap. */
struct rb_case rb_cut_short(struct rb_case c);

/* A small case with the same options. */
struct rb_case rb_narrowed(struct rb_case c);

/* The same kind of network at sizes that many cases have in common, without the other options. */
struct rb_case rb_typical(struct rb_case c);

#endif
