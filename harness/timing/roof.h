/* The most that the machine can compute, and read from each cache and from memory. */
#ifndef RB_TIMING_ROOF_H
#define RB_TIMING_ROOF_H

#include <rnnbench.h>

#include "store/records.h"
#include "timing/instruction_sets.h"

/* Loops of nothing but multiply-adds, one for each instruction set that multiplies a type. */

struct rb_peak_loop {
    const char *name;
    enum rb_dtype dtype;
    uint32_t needs;      /* Bits of enum rb_instruction_set. */
    double (*run)(void); /* Gives the operations that it made. */
};

/* The widest loop that sums products of the type in 32 bits, or else that of fp32, to which a
 * kernel must then widen. NULL for a narrow type on an architecture that has no loops here. */
const struct rb_peak_loop *rb_peak_loop_for(enum rb_dtype dtype, uint32_t instruction_sets);

/* Measures the fp32 roof, with each thread on a CPU of its own, as a kernel's are. */
struct rb_roof rb_measure_roof(uint32_t threads);

/* Raises the fp32 roof to that of another type. False if that cannot be measured here. */
bool rb_measure_narrow_roof(struct rb_roof *roof, enum rb_dtype dtype);

#endif
