/* The naive plugin with a framework's habits, each turned on by a variable:
 *
 *   DEVICE        it works on copies, and only when synchronised; DEVICE=lazy forgets to upload h0
 *   ZERO_EMPTY    a row of length 0 gets a final h of zero
 *   FLUSH         it turns on flush-to-zero
 *   KEEP_X        backward reads x where forward found it
 *   SLOW_LOAD     seconds that loading takes
 *   DECLARE       its conventions, as a number */
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests/mock/timed.h"

enum { MOST_TENSORS = 256, FLUSH_BIT = 0x8000 };

/* One context at a time, as it does not claim more. */
static struct {
    struct rb_problem problem;
    struct rb_tensor tensors[MOST_TENSORS];
    const struct rb_tensor *list[MOST_TENSORS];
    struct rb_call call;
    bool is_queued;
} device;

static void *forward_x;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value != NULL ? value : "";
}

static bool is_set(const char *name) {
    return setting(name)[0] != '\0';
}

static size_t bytes_of(const struct rb_tensor *tensor) {
    size_t last = 0;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        last += (tensor->dims[axis] - 1) * tensor->strides[axis];
    return (last + 1) * rb_dtype_bytes(tensor->dtype);
}

static bool is_output(const struct rb_tensor *tensor, bool backward) {
    if (backward)
        return tensor->role >= RB_DX && tensor->role <= RB_GRAD_WEIGHT_PEEPHOLE;
    return tensor->role >= RB_Y && tensor->role <= RB_CN;
}

static void describe(const struct rb_call *call) {
    device.problem = *call->problem;
    device.call = *call;
    device.call.problem = &device.problem;
    device.call.tensors = device.list;
    for (size_t i = 0; i < call->count; i++) {
        device.tensors[i] = *call->tensors[i];
        device.list[i] = &device.tensors[i];
    }
}

static enum rb_status upload(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    (void)why;
    const bool is_lazy = strcmp(setting("DEVICE"), "lazy") == 0;
    describe(call);
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *given = call->tensors[i];
        device.tensors[i].data = calloc(1, bytes_of(given));
        if (!is_output(given, call->backward) && !(is_lazy && given->role == RB_H0))
            memcpy(device.tensors[i].data, given->data, bytes_of(given));
    }
    return RB_OK;
}

static enum rb_status enqueue(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    (void)call;
    (void)why;
    device.is_queued = true;
    return RB_OK;
}

static enum rb_status synchronise(void *context, struct rb_reason *why) {
    if (!device.is_queued)
        return RB_OK;
    device.is_queued = false;
    return (device.call.backward ? naive_impl()->backward
                                 : naive_impl()->forward)(context, &device.call, why);
}

static enum rb_status download(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    if (device.is_queued)
        return rb_explain(why, RB_FAILED, "the device was not synchronised");
    for (size_t i = 0; i < call->count; i++) {
        if (is_output(call->tensors[i], call->backward))
            memcpy(call->tensors[i]->data, device.tensors[i].data, bytes_of(call->tensors[i]));
        free(device.tensors[i].data);
    }
    return RB_OK;
}

static void zero_empty_rows(const struct rb_call *call) {
    const struct rb_problem *p = call->problem;
    const int32_t *lengths = rb_find(call, RB_LENGTHS, 0, 0);
    float *hn = rb_find(call, RB_HN, 0, 0);
    for (size_t row = 0; lengths != NULL && row < p->layers * p->batch; row++)
        if (lengths[row % p->batch] == 0)
            memset(hn + row * p->hidden, 0, p->hidden * sizeof *hn);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
#ifdef __x86_64__
    if (is_set("FLUSH"))
        _mm_setcsr(_mm_getcsr() | FLUSH_BIT);
#endif
    forward_x = rb_find(call, RB_X, 0, 0);
    const enum rb_status status = naive_impl()->forward(context, call, why);
    if (is_set("ZERO_EMPTY"))
        zero_empty_rows(call);
    return status;
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    const float *x = rb_find(call, RB_X, 0, 0);
    if (is_set("KEEP_X") && x != forward_x)
        return rb_explain(why, RB_FAILED, "x has moved");
    return naive_impl()->backward(context, call, why);
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl table;
    table = *naive_impl();
    table.features = RB_FEATURE_GRU | RB_FEATURE_LAYERS | RB_FEATURE_LENGTHS | RB_FEATURE_TRAIN;
    table.forward = is_set("DEVICE") ? enqueue : forward;
    table.backward = is_set("DEVICE") ? enqueue : backward;
    if (is_set("DEVICE")) {
        table.upload = upload;
        table.download = download;
        table.synchronise = synchronise;
    }
    if (is_set("DECLARE"))
        table.conventions = strtoull(setting("DECLARE"), NULL, 10);
    if (is_set("SLOW_LOAD"))
        usleep((useconds_t)(1e6 * strtod(setting("SLOW_LOAD"), NULL)));
    return &table;
}
