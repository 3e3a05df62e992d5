/* The hooks of the blas plugin. It multiplies by the caller's weights as they are, so it converts
 * nothing and needs no weights hook. */
#include "blas/network.h"
#include "blas/product.h"

#include <stdlib.h>

static enum rb_status open_network(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    struct network *network = calloc(1, sizeof *network);
    if (!network)
        return rb_explain(why, RB_FAILED, "out of memory");
    network->threads = config->threads;
    product_use_one_thread();
    *context = network;
    return RB_OK;
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    struct network *network = context;
    if (!product_accepts(problem->seq * problem->batch) || !product_accepts(problem->input) ||
        !product_accepts(problem->hidden) || !product_accepts(rb_output_width(problem)))
        return rb_explain(why, RB_DECLINED, "seq*batch or a width overflows OpenBLAS's integers");
    network->problem = *problem;
    network->team_size = team_size_for(problem, network->threads);
    return network_allocate(network) ? RB_OK : rb_explain(why, RB_FAILED, "out of memory");
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    struct network *network = context;
    tensors_bind(&network->tensors, call);
    network_forward(network);
    return RB_OK;
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    struct network *network = context;
    tensors_bind(&network->tensors, call);
    network_backward(network);
    return RB_OK;
}

static void report_network(const void *context, struct rb_report *report) {
    const struct network *network = context;
    report->scratch_bytes = network->tables.capacity + network->scratch.capacity;
    report->workspace_bytes = network->workspace.capacity;
    (void)snprintf(report->kernel, sizeof report->kernel, "%s per gate, %s gates, team of %zu",
                   network->problem.batch == 1 ? "sgemv" : "sgemm", gates_instruction_set(),
                   network->team_size);
}

static void close_network(void *context) {
    struct network *network = context;
    buffer_free(&network->tables);
    buffer_free(&network->scratch);
    buffer_free(&network->workspace);
    free(network);
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = RB_FEATURES_V1,
        .open = open_network,
        .plan = plan,
        .forward = forward,
        .backward = backward,
        .report = report_network,
        .close = close_network,
    };
    impl.version = product_library_version();
    return &impl;
}
