/* The most that the machine can compute, and stream from memory. */
#ifndef RB_TIMING_ROOF_H
#define RB_TIMING_ROOF_H

#include "store/records.h"

/* With each thread on a CPU of its own, as a kernel's are. */
struct rb_roof rb_measure_roof(uint32_t threads);

#endif
