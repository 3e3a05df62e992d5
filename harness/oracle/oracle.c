/* Runs the oracle's passes on a data set, and estimates the memory that they take. */
#include "oracle/oracle.h"

#include "base/size.h"
#include "oracle/network.h"
#include "oracle/operations.h"

/* Memory for each step, in vectors of all gates: what forward holds, what backward holds, and what
 * the pass with allowances holds. */
enum { FORWARD_VECTORS = 2, BACKWARD_VECTORS = 3, ALLOWANCE_VECTORS = 6 };

void rb_oracle_run(const rb_dataset *data, struct rb_noise *noise, double **outputs) {
    rb_oracle_run_limited(data, 0, noise, outputs);
}

void rb_oracle_run_limited(const rb_dataset *data, float cell_limit, struct rb_noise *noise,
                           double **outputs) {
    struct rb_network net = rb_network_new(data, noise);
    rb_network_limit_cells(&net, cell_limit);
    rb_network_forward(&net);
    if (net.problem->pass == RB_TRAIN)
        rb_network_backward(&net, outputs);
    rb_network_output(&net, outputs, RB_Y, NULL,
                      g_steal_pointer(&net.sequences[net.problem->layers]));
    for (enum rb_state state = 0; state < net.graph.state_count; state++)
        rb_network_output(&net, outputs, rb_final_role(state), NULL,
                          g_steal_pointer(&net.states[state]));
    rb_network_free(&net);
}

uint64_t rb_oracle_bytes(const struct rb_problem *problem) {
    const rb_graph graph = rb_cell_graph(problem);
    const bool trains = problem->pass == RB_TRAIN;
    bool taped[RB_MOST_NODES];
    rb_find_taped_nodes(&graph, taped);
    uint64_t all_nodes = 0, tape = 0;
    for (rb_term term = 0; term < graph.count; term++) {
        const size_t width = rb_width_of_node(problem, &graph.nodes[term]);
        all_nodes += width;
        tape += trains && taped[term] ? width : 0;
    }
    uint64_t vectors = problem->dtype != RB_F32 ? ALLOWANCE_VECTORS : FORWARD_VECTORS;
    if (trains)
        vectors += BACKWARD_VECTORS;
    const uint64_t per_step =
        rb_size_sum(rb_size_product(vectors, rb_gates(problem) * problem->hidden + problem->proj),
                    rb_size_product(problem->layers, rb_directions(problem), tape), problem->input,
                    rb_size_product(problem->layers, rb_output_width(problem)));
    /* Each node has its value at one step, and beside that a gradient or an allowance. */
    const uint64_t per_row = rb_size_sum(rb_size_product(problem->seq, per_step), 2 * all_nodes);
    return rb_size_product(problem->batch, per_row, sizeof(double));
}
