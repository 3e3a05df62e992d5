#ifndef RB_CHECK_RANDOM_H
#define RB_CHECK_RANDOM_H

#include "model/case.h"

/* Appends `count` different cheap cases that lean to the corners and extremes and need no more than
 * those RB_FEATURE_ bits. */
void rb_add_random_cases(GArray *cases, size_t count, uint64_t seed, uint64_t features);

#endif
