#include "oracle/oracle.h"

#include "base/size.h"
#include "oracle/passes.h"

/* The pass with allowances holds as much as this many cells do. */
enum { ALLOWANCE_CELLS = 3 };

void rb_oracle_run(const rb_dataset *data, struct rb_noise *noise, double **outputs) {
    struct rb_network net = rb_network_new(data, noise);
    rb_network_forward(&net);
    if (net.problem->pass == RB_TRAIN)
        rb_network_backward(&net, outputs);
    rb_network_output(&net, outputs, RB_Y, NULL,
                      g_steal_pointer(&net.sequences[net.problem->layers]));
    rb_network_output(&net, outputs, RB_HN, NULL, g_steal_pointer(&net.h));
    rb_network_output(&net, outputs, RB_CN, NULL, g_steal_pointer(&net.c));
    rb_network_free(&net);
}

uint64_t rb_oracle_bytes(const struct rb_problem *problem) {
    const uint64_t per_cell =
        rb_sum(rb_product(rb_gates(problem) + 3, problem->hidden), rb_state_width(problem));
    const uint64_t least_held = problem->dtype != RB_F32 ? ALLOWANCE_CELLS : 1;
    const uint64_t cells_held =
        least_held + (problem->pass == RB_TRAIN ? problem->layers * rb_directions(problem) + 1 : 0);
    const uint64_t per_step = rb_sum(rb_product(cells_held, per_cell), problem->input,
                                     rb_product(problem->layers, rb_output_width(problem)));
    return rb_product(problem->seq, problem->batch, per_step, sizeof(double));
}
