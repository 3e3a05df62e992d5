/* Profiles as folded stacks, which flame-graph viewers read. */
#ifndef RB_PICTURES_FOLDED_H
#define RB_PICTURES_FOLDED_H

#include "overview/overview.h"

/* A line for each stack: the implementation, the case, the frames, and the nanoseconds in a call.
 * Empty if nothing was profiled. Free it. */
GString *rb_folded_stacks(const rb_overview *overview);

#endif
