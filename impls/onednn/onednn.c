/* The hooks of the onednn plugin. */
#include "common/interface.h"
#include "onednn/network.h"
#include "onednn/paths.h"
#include "onednn/support.h"
#include "onednn/threads.h"

#include <dnnl_debug.h>
#include <stdlib.h>

/* oneDNN has no query for this. It is a memory descriptor and a little more. */
enum { MEMORY_OBJECT_BYTES = 1024 };

static enum rb_status outcome(dnnl_status_t status, const char *activity, struct rb_reason *why) {
    if (status == dnnl_success)
        return RB_OK;
    (void)snprintf(why->text, sizeof why->text, "%s while %s", dnnl_status2str(status), activity);
    return RB_FAILED;
}

static void close_network(void *context) {
    struct network *network = context;
    network_forget_plan(network);
    weights_free(&network->weights);
    buffer_free(&network->tables);
    buffer_free(&network->scratch);
    buffer_free(&network->workspace);
    device_close(&network->device);
    free(network);
}

static enum rb_status open_network(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    struct network *network = calloc(1, sizeof *network);
    if (!network)
        return rb_explain(why, RB_FAILED, "out of memory");
    network->wanted_threads = config->threads;
    network->threads = threads_granted(config->threads);
    threads_use(network->threads);
    const dnnl_status_t status = device_open(&network->device);
    if (status == dnnl_success)
        *context = network;
    else
        close_network(network);
    return outcome(status, "opening oneDNN", why);
}

static enum rb_status plan(void *context, const struct rb_problem *given, struct rb_reason *why) {
    struct network *network = context;
    const struct rb_problem problem = whole_problem(given);
    const char *reason = threads_refusal(network->wanted_threads);
    if (!reason)
        reason = reason_to_decline(&problem);
    if (reason)
        return rb_explain(why, RB_DECLINED, reason);
    threads_use(network->threads);
    const dnnl_status_t status = network_plan(network, &problem);
    if (status == dnnl_unimplemented)
        return rb_explain(why, RB_DECLINED, reason_unimplemented(&problem));
    return outcome(status, "creating primitives", why);
}

static enum rb_status update_weights(struct network *network, const struct rb_call *call,
                                     struct rb_reason *why) {
    return outcome(weights_update(&network->weights, &network->device, &network->problem,
                                  network->tensors.cells, call->weights_version),
                   "converting weights", why);
}

static enum rb_status take_weights(void *context, const struct rb_call *call,
                                   struct rb_reason *why) {
    struct network *network = context;
    threads_use(network->threads);
    tensors_bind(&network->tensors, call);
    if (network->problem.dtype == RB_I8 &&
        outcome(network_follow_scales(network), "creating primitives", why) != RB_OK)
        return RB_FAILED;
    return update_weights(network, call, why);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    struct network *network = context;
    threads_use(network->threads);
    tensors_bind(&network->tensors, call);
    /* A new run may ask for a layout that the weights are not in yet. */
    if (network->problem.lengths &&
        (outcome(network_follow_lengths(network), "creating primitives", why) != RB_OK ||
         update_weights(network, call, why) != RB_OK))
        return RB_FAILED;
    return outcome(network_forward(network), "running forward", why);
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    struct network *network = context;
    threads_use(network->threads);
    tensors_bind(&network->tensors, call);
    return outcome(network_backward(network), "running backward", why);
}

static void report_network(const void *context, struct rb_report *report) {
    const struct network *network = context;
    report->weights_bytes = weights_bytes(&network->weights);
    report->scratch_bytes = network->tables.capacity + network->scratch.capacity +
                            network->device.memory_objects * MEMORY_OBJECT_BYTES;
    report->workspace_bytes = network->workspace.capacity;
    (void)snprintf(report->kernel, sizeof report->kernel, "%.90s on %s", network->kernels,
                   instruction_set_in_use());
    report_missing_threads(report, network->threads, network->wanted_threads);
}

/* Empty unless ONEDNN_DEFAULT_FPMATH_MODE lets fp32 primitives round inside. */
static const char *relaxed_math(void) {
    dnnl_fpmath_mode_t mode = dnnl_fpmath_mode_strict;
    (void)dnnl_get_default_fpmath_mode(&mode);
    return mode == dnnl_fpmath_mode_strict ? "" : dnnl_fpmath_mode2str(mode);
}

const struct rb_impl *rnnbench_impl(void) {
    static char version[128];
    static struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = SUPPORTED_FEATURES,
        .version = version,
        .open = open_network,
        .plan = plan,
        .weights = take_weights,
        .forward = forward,
        .backward = backward,
        .report = report_network,
        .close = close_network,
    };
    const dnnl_version_t *library = dnnl_version();
    const char *math = relaxed_math();
    (void)snprintf(version, sizeof version, "oneDNN %d.%d.%d, %s, %s runtime%s%s", library->major,
                   library->minor, library->patch, instruction_set_in_use(),
                   dnnl_runtime2str(library->cpu_runtime), math[0] ? ", " : "", math);
    impl.paths = list_paths();
    return &impl;
}
