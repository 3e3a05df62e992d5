/* Loops of nothing but multiply-adds, one for each instruction set that multiplies a type. */
#ifndef RB_TIMING_PEAK_H
#define RB_TIMING_PEAK_H

#include <rnnbench.h>

#include "timing/instruction_sets.h"

struct rb_peak_loop {
    const char *name;
    enum rb_dtype dtype;
    uint32_t needs;      /* Bits of enum rb_instruction_set. */
    double (*run)(void); /* Gives the operations that it made. */
};

/* The widest loop that sums products of the type in 32 bits, or else that of fp32, to which a
 * kernel must then widen. NULL for a narrow type on an architecture that has no loops here. */
const struct rb_peak_loop *rb_peak_loop_for(enum rb_dtype dtype, uint32_t instruction_sets);

#endif
