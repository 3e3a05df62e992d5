/* Work and memory of a problem. Counts stick at RB_TOO_LARGE. */
#ifndef RB_MODEL_SIZES_H
#define RB_MODEL_SIZES_H

#include <rnnbench.h>

/* MXNet's formulas, in elements: the reference for what a fused RNN keeps. */
struct rb_mxnet_sizes {
    uint64_t workspace_14713, workspace, reserve, cache_14713, cache_15621;
};

struct rb_mxnet_sizes rb_mxnet_sizes(const struct rb_problem *problem);

uint64_t rb_parameter_count(const struct rb_problem *problem);
uint64_t rb_parameter_bytes(const struct rb_problem *problem);

/* That many elements of the problem's type. */
uint64_t rb_bytes_of(const struct rb_problem *problem, uint64_t elements);

/* All tensors that the problem's calls take or give, each counted once, without gaps. */
uint64_t rb_tensor_bytes(const struct rb_problem *problem);

/* Matrix products only, for `tokens` real steps (seq * batch with full rows). Training is three
 * times forward. */
double rb_flops(const struct rb_problem *problem, uint64_t tokens);

/* rb_flops with every row full. */
static inline double rb_most_flops(const struct rb_problem *problem) {
    return rb_flops(problem, problem->seq * problem->batch);
}

/* What no kernel can avoid in a call, whatever its blocking. */
struct rb_least_work {
    double flops;
    double weight_bytes; /* Read once. */
    /* Each step needs the one before, so a cell's recurrent weights are read again in each. */
    double step_bytes, further_steps;
};

struct rb_least_work rb_least_work(const struct rb_problem *problem, uint64_t tokens);

/* rb_flops as an exact count. */
uint64_t rb_flop_count(const struct rb_problem *problem, uint64_t tokens);

/* Whether any count in this header is RB_TOO_LARGE for the problem. */
bool rb_sizes_overflow(const struct rb_problem *problem);

#endif
