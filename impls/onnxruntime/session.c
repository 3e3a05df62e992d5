#include "onnxruntime/session.h"

#include "onnxruntime/model.h"

#include <stdlib.h>
#include <strings.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        OrtStatus *const failure = (call);                                                         \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (false)

/* The harness asks this of OpenMP where there may be more threads than CPUs. */
static bool threads_should_sleep(void) {
    const char *policy = getenv("OMP_WAIT_POLICY");
    return policy && strcasecmp(policy, "passive") == 0;
}

OrtStatus *session_open(struct session *session, const OrtApi *api, uint32_t threads,
                        bool flush_to_zero) {
    *session = (struct session){.api = api};
    TRY(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "rnnbench", &session->environment));
    TRY(api->DisableTelemetryEvents(session->environment));
    TRY(api->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &session->memory));
    TRY(api->CreateRunOptions(&session->run_options));
    TRY(api->CreateSessionOptions(&session->options));
    TRY(api->SetIntraOpNumThreads(session->options, (int)threads));
    /* It would keep a pattern for every shape that it has ever seen. */
    TRY(api->DisableMemPattern(session->options));
    if (threads_should_sleep())
        TRY(api->AddSessionConfigEntry(session->options, "session.intra_op.allow_spinning", "0"));
    if (flush_to_zero)
        TRY(api->AddSessionConfigEntry(session->options, "session.set_denormal_as_zero", "1"));
    return NULL;
}

void session_unload(struct session *session) {
    session->api->ReleaseIoBinding(session->binding);
    session->api->ReleaseSession(session->model);
    session->binding = NULL;
    session->model = NULL;
}

void session_close(struct session *session) {
    session_unload(session);
    session->api->ReleaseSessionOptions(session->options);
    session->api->ReleaseRunOptions(session->run_options);
    session->api->ReleaseMemoryInfo(session->memory);
    session->api->ReleaseEnv(session->environment);
}

OrtStatus *session_load(struct session *session, const struct rb_problem *problem,
                        const struct cell_tensors *cells) {
    const OrtApi *api = session->api;
    struct protobuf model = {0};
    model_write(&model, problem, NULL);
    model = (struct protobuf){.data = malloc(model.size)};
    if (!model.data)
        return api->CreateStatus(ORT_FAIL, "out of memory");
    model_write(&model, problem, cells);
    OrtStatus *status = api->CreateSessionFromArray(session->environment, model.data, model.size,
                                                    session->options, &session->model);
    free(model.data);
    return status ? status : api->CreateIoBinding(session->model, &session->binding);
}

enum use { READ_FLOATS, READ_INTEGERS, WRITE_FLOATS };

static OrtStatus *bind_tensor(const struct session *session, const char *name, enum use use,
                              const void *data, size_t rank, const int64_t dims[]) {
    const OrtApi *api = session->api;
    size_t bytes = use == READ_INTEGERS ? sizeof(int32_t) : sizeof(float);
    for (size_t i = 0; i < rank; i++)
        bytes *= (size_t)dims[i];
    OrtValue *value = NULL;
    TRY(api->CreateTensorWithDataAsOrtValue(session->memory, (void *)data, bytes, dims, rank,
                                            use == READ_INTEGERS
                                                ? ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32
                                                : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                            &value));
    OrtStatus *status = use == WRITE_FLOATS ? api->BindOutput(session->binding, name, value)
                                            : api->BindInput(session->binding, name, value);
    api->ReleaseValue(value);
    return status;
}

static OrtStatus *bind_states(const struct session *session, const struct rb_problem *p,
                              const struct addresses *at, size_t kind, size_t layer) {
    const int64_t dims[] = {(int64_t)rb_directions(p), (int64_t)p->batch, (int64_t)p->hidden};
    const size_t first = layer * rb_directions(p) * p->batch * p->hidden;
    if (p->state)
        TRY(bind_tensor(session, model_initial_state(kind, layer).text, READ_FLOATS,
                        at->initial[kind] + first, 3, dims));
    if (p->final)
        TRY(bind_tensor(session, model_final_state(kind, layer).text, WRITE_FLOATS,
                        at->final[kind] + first, 3, dims));
    return NULL;
}

OrtStatus *session_bind(const struct session *session, const struct rb_problem *problem,
                        const struct addresses *addresses) {
    const int64_t seq = (int64_t)problem->seq, batch = (int64_t)problem->batch;
    const bool batch_first = problem->layout == RB_NTC;
    const int64_t x_dims[] = {batch_first ? batch : seq, batch_first ? seq : batch,
                              (int64_t)problem->input};
    int64_t y_dims[MODEL_Y_RANK];
    model_y_dims(problem, y_dims);
    TRY(bind_tensor(session, MODEL_X, READ_FLOATS, addresses->x, 3, x_dims));
    TRY(bind_tensor(session, MODEL_Y, WRITE_FLOATS, addresses->y, MODEL_Y_RANK, y_dims));
    if (problem->lengths)
        TRY(bind_tensor(session, MODEL_LENGTHS, READ_INTEGERS, addresses->lengths, 1, &batch));
    for (size_t layer = 0; layer < problem->layers; layer++)
        for (size_t kind = 0; kind < state_count(problem); kind++)
            TRY(bind_states(session, problem, addresses, kind, layer));
    return NULL;
}

OrtStatus *session_run(const struct session *session) {
    return session->api->RunWithBinding(session->model, session->run_options, session->binding);
}
