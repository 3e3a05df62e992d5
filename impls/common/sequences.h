/* The sequences that pass between layers. */
#ifndef COMMON_SEQUENCES_H
#define COMMON_SEQUENCES_H

#include "common/buffer.h"

#include <rnnbench.h>

/* Fills elements 1 to count - 1 of both arrays: the inputs of all but the first of `count` layers,
 * in `format`, and in training their gradients. Training keeps every value, in `kept`. All else
 * alternates between two pieces of memory. */
static inline void sequences_lay_out(struct matrix values[], struct matrix gradients[],
                                     size_t count, const struct format *format,
                                     const struct rb_problem *problem, struct buffer *kept,
                                     struct buffer *scratch) {
    const bool train = problem->pass == RB_TRAIN;
    const size_t tokens = problem->seq * problem->batch, width = rb_output_width(problem);
    for (size_t i = 1; i < count; i++) {
        values[i] =
            i <= 2 || train ? buffer_take_in(format, true, kept, tokens, width) : values[i - 2];
        gradients[i] = i <= 2 ? buffer_take_if(train, scratch, tokens, width) : gradients[i - 2];
    }
}

#endif
