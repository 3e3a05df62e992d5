/* The hooks of the blas plugin. */
#include "blas/network.h"
#include "blas/product.h"
#include "blas/weights.h"
#include "common/interface.h"

#include <stdlib.h>

static enum rb_status open_network(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    const struct gates *gates =
        gates_choose(config->size > offsetof(struct rb_config, path) && config->path
                         ? config->path
                         : getenv("RNNBENCH_BLAS_ISA"));
    if (!gates)
        return rb_explain(why, RB_FAILED, "RNNBENCH_BLAS_ISA must be avx512, avx2 or baseline");
    struct network *network = calloc(1, sizeof *network);
    if (!network)
        return rb_explain(why, RB_FAILED, "out of memory");
    network->gates = gates;
    network->threads = config->threads;
    *context = network;
    return RB_OK;
}

static enum rb_status plan(void *context, const struct rb_problem *given, struct rb_reason *why) {
    struct network *network = context;
    const struct rb_problem problem = whole_problem(given);
    if (!product_accepts(problem.seq * problem.batch) ||
        !product_accepts(widest_stride(&problem, problem.hidden + FLOATS_PER_CACHE_LINE)))
        return rb_explain(why, RB_DECLINED, "seq*batch or a stride overflows OpenBLAS's integers");
    network->problem = problem;
    network->team_size = team_size_for(&problem, network->threads);
    network->granted = network->team_size;
    return network_allocate(network) ? RB_OK : rb_explain(why, RB_FAILED, "out of memory");
}

static enum rb_status take_weights(void *context, const struct rb_call *call,
                                   struct rb_reason *why) {
    struct network *network = context;
    if (network->problem.dtype == RB_F32)
        return RB_OK;
    tensors_bind(&network->tensors, call);
    return weights_widen(network) ? RB_OK : rb_explain(why, RB_FAILED, "out of memory");
}

static void begin_pass(struct network *network, const struct rb_call *call) {
    product_use_one_thread();
    tensors_bind(&network->tensors, call);
    if (network->problem.dtype != RB_F32)
        weights_use_copies(network);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    struct network *network = context;
    begin_pass(network, call);
    network_forward(network);
    return RB_OK;
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    struct network *network = context;
    begin_pass(network, call);
    network_backward(network);
    return RB_OK;
}

static void report_old_kernels(struct rb_report *report) {
    const char *better = product_better_core();
    if (better && report_takes_warning(report))
        (void)snprintf(report->warning, sizeof report->warning,
                       "OpenBLAS runs its %s kernels, which are slow on this CPU; set "
                       "OPENBLAS_CORETYPE=%s, or use a newer OpenBLAS",
                       product_core(), better);
}

static void report_network(const void *context, struct rb_report *report) {
    const struct network *network = context;
    report->weights_bytes = network->weights.capacity;
    report->scratch_bytes = network->tables.capacity + network->scratch.capacity;
    report->workspace_bytes = network->workspace.capacity;
    (void)snprintf(report->kernel, sizeof report->kernel,
                   "%s %s per gate, %s activations, team of %zu", product_core(),
                   network->problem.batch == 1 ? "sgemv" : "sgemm", network->gates->instruction_set,
                   network->granted);
    report_old_kernels(report);
    report_missing_threads(report, network->granted, network->team_size);
}

static void close_network(void *context) {
    struct network *network = context;
    buffer_free(&network->weights);
    buffer_free(&network->tables);
    buffer_free(&network->scratch);
    buffer_free(&network->workspace);
    free(network);
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = SUPPORTED_FEATURES | RB_FEATURE_ACTIVATION_RELU | RB_FEATURE_HARD_SIGMOID |
                    RB_FEATURE_HARD_SIGMOID_6 | RB_FEATURE_CLIP | RB_FEATURE_CELL_CLIP,
        .open = open_network,
        .plan = plan,
        .weights = take_weights,
        .forward = forward,
        .backward = backward,
        .report = report_network,
        .close = close_network,
    };
    impl.version = product_library_version();
    impl.paths = gates_paths(getenv("RNNBENCH_BLAS_ISA"));
    return &impl;
}
