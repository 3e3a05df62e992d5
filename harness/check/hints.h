/* Tells the user of a kernel with wrong values what it was measured to approximate, and what to
 * declare. A declaration is offered only if the measurements call for it and the case has passed
 * with it. */
#ifndef RB_CHECK_HINTS_H
#define RB_CHECK_HINTS_H

#include "check/runner.h"

/* What one checker has found out so far. It must outlive that checker's workers. */
typedef struct rb_hints rb_hints;

rb_hints *rb_hints_new(void);
void rb_hints_free(rb_hints *hints);

/* A sentence or two for that failure of `own`, or NULL. Interned. It ends the trial's workers, and
 * leaves in the trial the activations that it has read. */
const char *rb_hint_for(rb_hints *hints, struct rb_trial *failed, const struct rb_case *own,
                        const struct rb_finding *finding);

#endif
