#ifndef RB_CHECK_RANDOM_H
#define RB_CHECK_RANDOM_H

#include "model/case.h"

/* Appends `count` different small cases that lean to the corners. */
void rb_add_random_cases(GArray *cases, size_t count, uint64_t seed);

#endif
