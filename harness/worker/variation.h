/* Changes a context's inputs between timed calls, so that remembering an answer gains nothing. */
#ifndef RB_WORKER_VARIATION_H
#define RB_WORKER_VARIATION_H

#include "worker/context.h"

/* Slightly changes the units of every input vector that the pattern's bits name. A second time
 * undoes it. A large change would also slow an honest kernel, through its branches. */
void rb_nudge_inputs(const struct rb_tensors *tensors, uint32_t pattern);

/* Replaces the lengths with others, and gives their sum. */
uint64_t rb_redraw_lengths(const struct rb_context *context, uint64_t seed);

#endif
