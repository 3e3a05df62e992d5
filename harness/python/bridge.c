/* The plugin hooks that forward each call to a Python object, with its tensors as arrays. */
#include "python/bridge.h"

#include <stdlib.h>

#include "worker/lifecycle.h"

/* The hooks that are timed, or lie between timed ones, and so are called directly. */
enum method { WEIGHTS, FORWARD, BACKWARD, UPLOAD, DOWNLOAD, SYNCHRONISE, METHOD_COUNT };
static const char *const method_names[METHOD_COUNT] = {"weights", "forward",  "backward",
                                                       "upload",  "download", "synchronise"};

/* A call's arrays, and the descriptors that they are views of. Making them takes tens of
 * microseconds, so they serve until something moves. */
struct views {
    PyObject *call;
    uint64_t weights_version;
    size_t count;
    struct rb_tensor *tensors;
};

struct context {
    PyObject *adapter;
    PyObject *methods[METHOD_COUNT];
    struct views views[BACKWARD + 1];
};

static PyObject *plugin;
static _Thread_local struct rb_reason exception;

void rb_python_explain(const char *summary, const char *traceback) {
    rb_explain(&exception, RB_FAILED, summary);
    while (*traceback != '\0') {
        const size_t length = strcspn(traceback, "\n");
        struct rb_reply line = {.kind = RB_NOTICE_TRACE};
        (void)snprintf(line.text, sizeof line.text, "%.*s", (int)length, traceback);
        rb_send(RB_CHANNEL_FD, &line, sizeof line);
        traceback += length + (traceback[length] == '\n');
    }
}

/* Takes over the result, which is NULL after an exception. */
static enum rb_status outcome(PyObject *result, struct rb_reason *why) {
    if (result != NULL) {
        Py_DecRef(result);
        return RB_OK;
    }
    /* This goes through sys.excepthook to rb_python_explain. */
    PyErr_PrintEx(0);
    *why = exception;
    return RB_FAILED;
}

static void forget(struct views *views) {
    Py_DecRef(views->call);
    free(views->tensors);
    *views = (struct views){0};
}

static void forget_all(struct context *context) {
    for (enum method pass = WEIGHTS; pass <= BACKWARD; pass++)
        forget(&context->views[pass]);
}

static bool are_views_of(const struct views *views, const struct rb_call *call) {
    if (views->call == NULL || views->count != call->count ||
        views->weights_version != call->weights_version)
        return false;
    for (size_t i = 0; i < call->count; i++)
        if (memcmp(&views->tensors[i], call->tensors[i], sizeof(struct rb_tensor)) != 0)
            return false;
    return true;
}

static PyObject *views_of(struct context *context, enum method pass, const struct rb_call *call) {
    struct views *views = &context->views[pass];
    if (are_views_of(views, call))
        return views->call;
    forget(views);
    views->call = PyObject_CallMethod(context->adapter, "view", "K", (unsigned long long)call);
    views->weights_version = call->weights_version;
    views->tensors = calloc(call->count + 1, sizeof *views->tensors);
    for (; views->tensors != NULL && views->count < call->count; views->count++)
        views->tensors[views->count] = *call->tensors[views->count];
    return views->call;
}

/* `call` is NULL for the one method that takes none. */
static enum rb_status invoke(struct context *context, enum method method, enum method pass,
                             const struct rb_call *call, struct rb_reason *why) {
    const int lock = PyGILState_Ensure();
    PyObject *views = call != NULL ? views_of(context, pass, call) : NULL;
    const enum rb_status status =
        outcome(call != NULL && views == NULL
                    ? NULL
                    : PyObject_CallFunctionObjArgs(context->methods[method], views, NULL),
                why);
    PyGILState_Release(lock);
    return status;
}

static enum rb_status take_weights(void *context, const struct rb_call *call,
                                   struct rb_reason *why) {
    return invoke(context, WEIGHTS, WEIGHTS, call, why);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    return invoke(context, FORWARD, FORWARD, call, why);
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    return invoke(context, BACKWARD, BACKWARD, call, why);
}

static enum rb_status upload(void *context, const struct rb_call *call, struct rb_reason *why) {
    return invoke(context, UPLOAD, call->backward ? BACKWARD : FORWARD, call, why);
}

static enum rb_status download(void *context, const struct rb_call *call, struct rb_reason *why) {
    return invoke(context, DOWNLOAD, call->backward ? BACKWARD : FORWARD, call, why);
}

static enum rb_status synchronise(void *context, struct rb_reason *why) {
    return invoke(context, SYNCHRONISE, FORWARD, NULL, why);
}

static enum rb_status open_context(const struct rb_config *config, void **handle,
                                   struct rb_reason *why) {
    struct context *context = *handle = calloc(1, sizeof *context);
    if (context == NULL)
        return rb_explain(why, RB_FAILED, "out of memory");
    const int lock = PyGILState_Ensure();
    context->adapter =
        PyObject_CallMethod(plugin, "open", "Is", (unsigned)config->threads, config->path);
    const enum rb_status status = context->adapter != NULL ? RB_OK : outcome(NULL, why);
    for (enum method method = 0; status == RB_OK && method < METHOD_COUNT; method++)
        context->methods[method] =
            PyObject_CallMethod(context->adapter, "method", "s", method_names[method]);
    PyGILState_Release(lock);
    return status;
}

static enum rb_status plan(void *handle, const struct rb_problem *problem, struct rb_reason *why) {
    struct context *context = handle;
    const int lock = PyGILState_Ensure();
    forget_all(context);
    PyObject *declined = PyObject_CallMethod(context->adapter, "plan", "KK",
                                             (unsigned long long)problem, (unsigned long long)why);
    const bool has_declined = declined != NULL && PyObject_IsTrue(declined);
    const enum rb_status status = outcome(declined, why);
    PyGILState_Release(lock);
    return has_declined ? RB_DECLINED : status;
}

/* These two hooks have no way to fail but to end the process. */
static void must_succeed(PyObject *result) {
    if (outcome(result, &(struct rb_reason){0}) != RB_OK)
        _Exit(1);
}

static void report(const void *handle, struct rb_report *held) {
    const struct context *context = handle;
    const int lock = PyGILState_Ensure();
    must_succeed(PyObject_CallMethod(context->adapter, "report", "K", (unsigned long long)held));
    PyGILState_Release(lock);
}

static void close_context(void *handle) {
    struct context *context = handle;
    const int lock = PyGILState_Ensure();
    forget_all(context);
    for (enum method method = 0; method < METHOD_COUNT; method++)
        Py_DecRef(context->methods[method]);
    must_succeed(PyObject_CallMethod(context->adapter, "close", NULL));
    Py_DecRef(context->adapter);
    PyGILState_Release(lock);
    free(context);
}

static long ask_plugin(const char *question, const char *format, const char *argument) {
    const int lock = PyGILState_Ensure();
    PyObject *answer = PyObject_CallMethod(plugin, question, format, argument);
    const long number = answer != NULL ? PyLong_AsLong(answer) : -1;
    (void)outcome(answer, &(struct rb_reason){0});
    PyGILState_Release(lock);
    return number;
}

static bool has(const char *hook) {
    return ask_plugin("has", "s", hook) > 0;
}

static pid_t fork_interpreter(void) {
    return (pid_t)ask_plugin("fork", NULL, NULL);
}

static void collect_garbage(void) {
    ask_plugin("collect_garbage", NULL, NULL);
}

int rb_python_serve(PyObject *loaded, uint64_t features, uint64_t conventions,
                    float activation_error, float cell_limit, const char *version,
                    const char *const *paths) {
    plugin = loaded;
    const struct rb_impl table = {
        .size = sizeof(struct rb_impl),
        .abi_major = RB_ABI_MAJOR,
        .features = features,
        .conventions = conventions,
        .activation_error = activation_error,
        .cell_limit = cell_limit,
        .version = version,
        .open = open_context,
        .plan = plan,
        .weights = has("weights") ? take_weights : NULL,
        .forward = has("forward") ? forward : NULL,
        .backward = has("backward") ? backward : NULL,
        .upload = has("upload") ? upload : NULL,
        .download = has("download") ? download : NULL,
        .synchronise = has("synchronise") ? synchronise : NULL,
        .report = has("report") ? report : NULL,
        .close = close_context,
        .paths = paths,
    };
    return rb_worker_serve((struct rb_plugin_table){.table = &table},
                           &(struct rb_interpreter){fork_interpreter, collect_garbage});
}

int rb_python_refuse(void) {
    return rb_worker_serve((struct rb_plugin_table){.refusal = exception.text}, NULL);
}
