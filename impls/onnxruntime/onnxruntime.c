/* The hooks of the onnxruntime plugin. */
#include "common/interface.h"
#include "onnxruntime/model.h"
#include "onnxruntime/session.h"

#include <stdlib.h>

/* Dense stand-ins for the tensors that ONNX Runtime cannot work on where they are: it has no
 * strides, does not add to outputs, and does not promise to take an output on top of an input. */
struct copies {
    struct matrix x, y, initial[STATE_KINDS], final[STATE_KINDS];
};

struct network {
    struct session session;
    struct rb_problem problem;
    uint64_t weights_version; /* Of the loaded model. */
    struct addresses bound;
    struct buffer scratch;
    struct tensors tensors;
    struct copies copies;
};

static bool flushes_to_zero(void) {
    return getenv("RNNBENCH_ONNXRUNTIME_FLUSH_TO_ZERO") != NULL;
}

static enum rb_status outcome(const struct network *network, OrtStatus *status,
                              struct rb_reason *why) {
    if (!status)
        return RB_OK;
    rb_explain(why, RB_FAILED, network->session.api->GetErrorMessage(status));
    network->session.api->ReleaseStatus(status);
    return RB_FAILED;
}

static void close_network(void *context) {
    struct network *network = context;
    session_close(&network->session);
    buffer_free(&network->scratch);
    free(network);
}

static enum rb_status open_network(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    const OrtApi *api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (!api)
        return rb_explain(why, RB_FAILED, "ONNX Runtime is older than the plugin was built for");
    struct network *network = calloc(1, sizeof *network);
    if (!network)
        return rb_explain(why, RB_FAILED, "out of memory");
    const enum rb_status status = outcome(
        network, session_open(&network->session, api, config->threads, flushes_to_zero()), why);
    if (status == RB_OK)
        *context = network;
    else
        close_network(network);
    return status;
}

static const char *reason_to_decline(const struct rb_problem *p) {
    /* Lengths come with each call, so any plan that has them may meet an empty row. */
    if (rb_gates(p) == 1 && p->lengths && p->final && !getenv("RNNBENCH_ONNXRUNTIME_UNGUARDED"))
        return "ONNX Runtime's RNN reads outside y for the final state of a row of length 0";
    struct protobuf model = {0};
    model_write(&model, p, NULL);
    if (model.size > INT32_MAX)
        return "an ONNX model holds at most 2 GiB of weights";
    const size_t gate_rows = rb_directions(p) * rb_gates(p) * p->hidden;
    if (p->seq * p->batch > INT32_MAX / (gate_rows > p->input ? gate_rows : p->input))
        return "ONNX Runtime's RNN kernels hold offsets in 32 bits";
    return NULL;
}

static void lay_out(struct network *network) {
    const struct rb_problem *p = &network->problem;
    struct buffer *scratch = &network->scratch;
    struct copies *copies = &network->copies;
    const size_t tokens = p->seq * p->batch, state_rows = cell_count(p) * p->batch;
    const bool padded = p->layout == RB_PADDED, adds = p->req == RB_ADD;
    buffer_rewind(scratch);
    tensors_lay_out(&network->tensors, p, scratch);
    copies->x = buffer_take_if(padded, scratch, tokens, p->input);
    copies->y = buffer_take_if(padded || adds, scratch, tokens, rb_output_width(p));
    for (size_t kind = 0; kind < STATE_KINDS; kind++) {
        const bool exists = kind < state_count(p);
        copies->initial[kind] =
            buffer_take_if(exists && p->req == RB_INPLACE, scratch, state_rows, p->hidden);
        copies->final[kind] =
            buffer_take_if(exists && adds && p->final, scratch, state_rows, p->hidden);
    }
}

static enum rb_status plan(void *context, const struct rb_problem *given, struct rb_reason *why) {
    struct network *network = context;
    const struct rb_problem problem = whole_problem(given);
    const char *reason = reason_to_decline(&problem);
    if (reason)
        return rb_explain(why, RB_DECLINED, reason);
    if (!model_is_shared(&problem, &network->problem))
        network->weights_version = 0;
    network->problem = problem;
    network->bound = (struct addresses){0};
    lay_out(network);
    if (!buffer_fit(&network->scratch))
        return rb_explain(why, RB_FAILED, "out of memory");
    lay_out(network);
    return RB_OK;
}

static enum rb_status take_weights(void *context, const struct rb_call *call,
                                   struct rb_reason *why) {
    struct network *network = context;
    if (call->weights_version == network->weights_version)
        return RB_OK;
    session_unload(&network->session);
    network->bound = (struct addresses){0};
    tensors_bind(&network->tensors, call);
    OrtStatus *status = session_load(&network->session, &network->problem, network->tensors.cells);
    network->weights_version = status ? 0 : call->weights_version;
    return outcome(network, status, why);
}

static float *copy_or_own(struct matrix copy, struct matrix own) {
    return copy.data ? copy.data : own.data;
}

static OrtStatus *follow_addresses(struct network *network) {
    const struct tensors *given = &network->tensors;
    const struct copies *copies = &network->copies;
    struct addresses now = {.x = copy_or_own(copies->x, given->x),
                            .y = copy_or_own(copies->y, given->y),
                            .lengths = given->lengths};
    for (size_t kind = 0; kind < STATE_KINDS; kind++) {
        now.initial[kind] = copy_or_own(copies->initial[kind], given->initial[kind]);
        now.final[kind] = copy_or_own(copies->final[kind], given->final[kind]);
    }
    if (memcmp(&now, &network->bound, sizeof now) == 0)
        return NULL;
    OrtStatus *status = session_bind(&network->session, &network->problem, &now);
    network->bound = status ? (struct addresses){0} : now;
    return status;
}

static void copy_out(struct matrix to, struct matrix copy, enum store store) {
    if (copy.data)
        matrix_store(to, copy, store);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    struct network *network = context;
    const struct tensors *given = &network->tensors;
    const struct copies *copies = &network->copies;
    tensors_bind(&network->tensors, call);
    matrix_store(copies->x, given->x, OVERWRITE);
    for (size_t kind = 0; kind < STATE_KINDS; kind++)
        matrix_store(copies->initial[kind], given->initial[kind], OVERWRITE);
    if (outcome(network, follow_addresses(network), why) != RB_OK ||
        outcome(network, session_run(&network->session), why) != RB_OK)
        return RB_FAILED;
    copy_out(given->y, copies->y, output_store(&network->problem));
    for (size_t kind = 0; kind < STATE_KINDS; kind++)
        copy_out(given->final[kind], copies->final[kind], ACCUMULATE);
    return RB_OK;
}

const struct rb_impl *rnnbench_impl(void) {
    static char version[64];
    static struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = (RB_FEATURES_V1 & ~(RB_FEATURE_PROJ | RB_FEATURE_TRAIN)) | RB_FEATURE_NTC |
                    RB_FEATURE_PADDED | RB_FEATURE_NONFINITE | RB_FEATURE_CONCURRENT |
                    RB_FEATURE_ACTIVATION_RELU | RB_FEATURE_HARD_SIGMOID |
                    RB_FEATURE_HARD_SIGMOID_6 | RB_FEATURE_CLIP,
        .version = version,
        .open = open_network,
        .plan = plan,
        .weights = take_weights,
        .forward = forward,
        .close = close_network,
    };
    impl.conventions =
        RB_CONVENTION_EMPTY_ROW_ZERO | (flushes_to_zero() ? RB_CONVENTION_FLUSH_TO_ZERO : 0);
    (void)snprintf(version, sizeof version, "ONNX Runtime %s", OrtGetApiBase()->GetVersionString());
    return &impl;
}
