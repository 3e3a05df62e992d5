/* The most that the machine can compute, and stream from memory. */
#ifndef RB_TIMING_ROOF_H
#define RB_TIMING_ROOF_H

#include "store/records.h"

/* In fp32, with each thread on a CPU of its own, as a kernel's are. */
struct rb_roof rb_measure_roof(uint32_t threads);

/* Raises the fp32 roof to that of another type. False if that cannot be measured here. */
bool rb_measure_narrow_roof(struct rb_roof *roof, enum rb_dtype dtype);

#endif
