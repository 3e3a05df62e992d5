/* Random cases, for --random. */
#ifndef RB_CHECK_RANDOM_H
#define RB_CHECK_RANDOM_H

#include "model/sweep.h"

/* Appends `count` different cheap cases that lean to the corners and extremes and need no more than
 * those RB_FEATURE_ bits. The keys of `given` take its values. */
bool rb_add_random_cases(GArray *cases, size_t count, uint64_t seed, uint64_t features,
                         const rb_sweep *given, GError **error);

#endif
