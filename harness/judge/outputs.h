/* What a kernel gave in a call that failed, for finding out why. */
#ifndef RB_JUDGE_OUTPUTS_H
#define RB_JUDGE_OUTPUTS_H

#include "judge/compare.h"

struct rb_wrong_outputs {
    const rb_dataset *data;
    const float *const *actual; /* By slot; NULL but for the outputs of the pass that failed. */
    const struct rb_problem *problem; /* Unlike the data's, it has the call's `req` and layout. */
    bool rounds; /* The kernel may round or approximate, so all is a little off. */
    struct rb_element worst;
    struct rb_tolerances tolerances;
};

/* An element of a step or state of one batch row. Without a batch axis, `outer` and `row` are 0. */
static inline double rb_output_at(const struct rb_wrong_outputs *outputs, size_t slot, size_t outer,
                                  size_t row, size_t unit) {
    const struct rb_extent extent = rb_dataset_extent(outputs->data, slot);
    const size_t at = (outer * extent.batch + row) * extent.width + unit;
    const double start =
        outputs->problem->req == RB_ADD ? rb_pattern(outputs->data, slot, outer, at) : 0;
    return outputs->actual[slot][at] - start;
}

static inline size_t rb_row_length(const rb_dataset *data, size_t batch_row) {
    return (size_t)data->lengths[data->row_of[batch_row]];
}

#endif
