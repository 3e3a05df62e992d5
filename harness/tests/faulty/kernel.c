#include "kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct fault no_fault, *fault = &no_fault;
static _Thread_local struct kernel *running;

float planted_tanhf(float x) {
    return fault->tanh != NULL ? fault->tanh(x) : tanhf(x);
}

float planted_expf(float x) {
    return fault->exp != NULL ? fault->exp(x) : expf(x);
}

float planted_row_product(const float *weight, size_t row, const float *in, size_t width) {
    return fault->row_product != NULL ? fault->row_product(weight, row, in, width)
                                      : row_product(weight, row, in, width);
}

void planted_round_values(struct format format, float *values, size_t count) {
    if (fault->round_values != NULL)
        fault->round_values(format, values, count);
    else
        round_values(format, values, count);
}

void planted_edit_cell_state(struct format format, float *c, size_t count) {
    if (fault->edit_cell_state != NULL)
        fault->edit_cell_state(format, c, count);
}

struct kernel *running_kernel(void) {
    return running;
}

static void run(hook *planted, struct kernel *k) {
    if (planted != NULL)
        planted(k);
}

static bool is_parameter(const struct rb_tensor *t) {
    return (t->role >= RB_WEIGHT_IH && t->role <= RB_WEIGHT_PEEPHOLE) ||
           (t->role >= RB_QUANTIZATION && t->role <= RB_PROJ_SCALES);
}

/* Parameters come in any order, so each one's place in the cache follows from what it is. */
static size_t packing_rank(const struct rb_tensor *t) {
    return (t->layer * 2 + t->direction) * (RB_PROJ_SCALES + 1) + t->role;
}

/* A float for each element, of which a narrow matrix leaves the end unused. */
static size_t parameters_before(const struct rb_call *call, size_t rank) {
    size_t count = 0;
    for (size_t i = 0; i < call->count; i++)
        if (is_parameter(call->tensors[i]) && packing_rank(call->tensors[i]) < rank)
            count += elements_of(call->tensors[i]);
    return count;
}

static void begin_call(struct kernel *k, const struct rb_call *call) {
    running = k;
    k->given = call;
    k->count = call->count;
    for (size_t i = 0; i < call->count; i++) {
        struct rb_tensor *t = &k->tensors[i];
        *t = *call->tensors[i];
        if (is_parameter(t))
            t->data = k->packed.data + parameters_before(call, packing_rank(t));
    }
}

static enum rb_status compute(struct kernel *k, const struct rb_call *call, bool forward,
                              struct rb_reason *why) {
    begin_call(k, call);
    run(fault->before_both, k);
    run(forward ? fault->before_forward : fault->before_backward, k);

    const struct rb_tensor *tensors[MOST_TENSORS];
    for (size_t i = 0; i < k->count; i++)
        tensors[i] = &k->tensors[i];
    const struct rb_call edited = {sizeof edited, &k->problem, call->weights_version, k->count,
                                   tensors};
    const enum rb_status status =
        (forward ? naive_impl()->forward : naive_impl()->backward)(k->naive, &edited, why);

    run(forward ? fault->after_forward : fault->after_backward, k);
    while (k->copy_count > 0)
        free(k->copies[--k->copy_count]);
    k->calls += forward;
    k->calls_in_plan += forward;
    return status;
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    return compute(context, call, true, why);
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    return compute(context, call, false, why);
}

static enum rb_status pack(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    struct kernel *k = context;
    const size_t count = parameters_before(call, SIZE_MAX);
    const bool may_skip = fault->skips_packing != NULL && count == k->packed_count;
    k->packed_count = count;
    fit(&k->packed, count);
    begin_call(k, call);
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *t = call->tensors[i];
        const float *from = t->data;
        float *to = k->tensors[i].data;
        if (!is_parameter(t) || (may_skip && fault->skips_packing(k, t, to)))
            continue;
        memcpy(to, from, elements_of(t) * rb_dtype_bytes(t->dtype));
        for (size_t j = 0, end = elements_of(t); j < end && fault->convert_weight != NULL; j++)
            to[j] = fault->convert_weight(to[j]);
    }
    run(fault->after_packing, k);
    return RB_OK;
}

static enum rb_status plan(void *context, const struct rb_problem *p, struct rb_reason *why) {
    struct kernel *k = context;
    if (p->layers > MOST_LAYERS)
        return rb_explain(why, RB_DECLINED, "too many layers");
    if (p->dtype == RB_F32 && (fault->features & NARROW_TYPES) != 0)
        return rb_explain(why, RB_DECLINED, "only narrow types");
    const char *only_hidden = getenv("ONLY_HIDDEN");
    if (only_hidden != NULL && p->hidden != strtoul(only_hidden, NULL, 10))
        return rb_explain(why, RB_DECLINED, "its width is fixed");
    if (fault->declines != NULL && fault->declines(p))
        return rb_explain(why, RB_DECLINED, "no room");
    k->earlier_problem = k->problem;
    k->problem = *p;
    k->planned = p;
    k->calls_in_plan = 0;
    run(fault->after_plan, k);
    return naive_impl()->plan(k->naive, &k->problem, why);
}

static enum rb_status open_context(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    struct kernel *k = *context = calloc(1, sizeof *k);
    if (k == NULL)
        return rb_explain(why, RB_FAILED, "out of memory");
    k->threads = config->threads;
    run(fault->after_open, k);
    return naive_impl()->open(config, &k->naive, why);
}

static void report_memory(const void *context, struct rb_report *report) {
    const struct kernel *k = context;
    naive_impl()->report(k->naive, report);
    report->weights_bytes = k->packed.count * sizeof(float);
    report->scratch_bytes += k->kept.count * sizeof(float);
    if (fault->edit_report != NULL)
        fault->edit_report(report);
}

static void close_context(void *context) {
    struct kernel *k = context;
    run(fault->before_close, k);
    naive_impl()->close(k->naive);
    free(k->packed.data);
    free(k->kept.data);
    free(k);
}

static const struct fault *find_fault(const char *name) {
    const struct fault *const groups[] = {
        arithmetic_faults, indexing_faults, buffer_faults, cache_faults, resource_faults,
        training_faults,   length_faults,   stride_faults, limit_faults, extreme_faults,
        sharing_faults,    narrow_faults,   half_faults,   int8_faults,  option_faults};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        for (const struct fault *f = groups[i]; f->name != NULL; f++)
            if (strcmp(f->name, name) == 0)
                return f;
    return NULL;
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .open = open_context,
        .plan = plan,
        .weights = pack,
        .forward = forward,
        .backward = backward,
        .report = report_memory,
        .close = close_context,
    };
    const char *name = getenv("FAULT");
    fault = name != NULL ? find_fault(name) : &no_fault;
    if (fault == NULL)
        return NULL;
    impl.features = name != NULL ? RB_FEATURES_V1 | fault->features : naive_impl()->features;
    impl.activation_error = fault->activation_error;
    if (fault->on_load != NULL)
        fault->on_load();
    return &impl;
}
