/* ONNX Runtime's own objects. Every function gives NULL, or a status to release. */
#ifndef ONNXRUNTIME_SESSION_H
#define ONNXRUNTIME_SESSION_H

#include "common/tensors.h"

#include <onnxruntime_c_api.h>

/* Where a run reads and writes. All are dense, and NULL if the problem has none. */
struct addresses {
    float *x, *y;
    float *initial[STATE_KINDS], *final[STATE_KINDS];
    const int32_t *lengths;
};

struct session {
    const OrtApi *api;
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtRunOptions *run_options;
    OrtMemoryInfo *memory;
    OrtSession *model; /* NULL until one is loaded. */
    OrtIoBinding *binding;
};

/* Whatever it gives, session_close is to follow. */
OrtStatus *session_open(struct session *session, const OrtApi *api, uint32_t threads,
                        bool flush_to_zero);
void session_close(struct session *session);

/* This is where ONNX Runtime packs the weights, and starts its threads. */
OrtStatus *session_load(struct session *session, const struct rb_problem *problem,
                        const struct cell_tensors *cells);
void session_unload(struct session *session);

OrtStatus *session_bind(const struct session *session, const struct rb_problem *problem,
                        const struct addresses *addresses);
OrtStatus *session_run(const struct session *session);

#endif
