/* The reference for the onednn plugin: the least that a program calling oneDNN must do. It has one
 * primitive for each layer and prepares everything ahead, so that forward and backward only point
 * the primitives at the caller's buffers and run them. It shares only compat.c with the plugin.
 * Any error ends the process, which the harness reports as a crash. */
#include "bare_onednn_tensors.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LAYERS = 8 };

static const int value_arguments[SLOTS] = {
    DNNL_ARG_SRC_LAYER,          DNNL_ARG_SRC_ITER,     DNNL_ARG_SRC_ITER_C,
    DNNL_ARG_WEIGHTS_LAYER,      DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_WEIGHTS_PEEPHOLE,
    DNNL_ARG_WEIGHTS_PROJECTION, DNNL_ARG_BIAS,         DNNL_ARG_DST_LAYER,
    DNNL_ARG_DST_ITER,           DNNL_ARG_DST_ITER_C,   DNNL_ARG_AUGRU_ATTENTION};
static const int gradient_arguments[SLOTS] = {
    DNNL_ARG_DIFF_SRC_LAYER,          DNNL_ARG_DIFF_SRC_ITER,     DNNL_ARG_DIFF_SRC_ITER_C,
    DNNL_ARG_DIFF_WEIGHTS_LAYER,      DNNL_ARG_DIFF_WEIGHTS_ITER, DNNL_ARG_DIFF_WEIGHTS_PEEPHOLE,
    DNNL_ARG_DIFF_WEIGHTS_PROJECTION, DNNL_ARG_DIFF_BIAS,         DNNL_ARG_DIFF_DST_LAYER,
    DNNL_ARG_DIFF_DST_ITER,           DNNL_ARG_DIFF_DST_ITER_C,   DNNL_ARG_DIFF_AUGRU_ATTENTION};

struct operation {
    dnnl_primitive_t primitive;
    int count;
    dnnl_exec_arg_t arguments[2 * SLOTS + 1];
    dnnl_memory_t value[SLOTS], gradient[SLOTS];
};

struct layer {
    struct operation forward, backward;
    /* Reorders the gradients of weight_ih and weight_hh to PyTorch's order. */
    struct operation export[2];
};

struct bare {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_attr_t scales; /* NULL unless the problem is int8. */
    struct layer layers[MOST_LAYERS];
};

static void *data_of(dnnl_memory_t memory) {
    void *data = NULL;
    must(dnnl_memory_get_data_handle(memory, &data));
    return data;
}

static const layout *layout_of(dnnl_memory_t memory) {
    const layout *found = NULL;
    must(dnnl_memory_get_memory_desc(memory, &found));
    return found;
}

static void run(const struct bare *bare, const struct operation *operation) {
    must(dnnl_primitive_execute(operation->primitive, bare->stream, operation->count,
                                operation->arguments));
    must(dnnl_stream_wait(bare->stream));
}

static dnnl_memory_t add_argument(const struct bare *bare, struct operation *operation,
                                  int argument, const layout *shape, void *data) {
    dnnl_memory_t memory = NULL;
    if (!shape || dnnl_memory_desc_get_size(shape) == 0)
        return NULL;
    must(dnnl_memory_create(&memory, shape, bare->engine, data));
    operation->arguments[operation->count++] = (dnnl_exec_arg_t){argument, memory};
    return memory;
}

static void destroy(struct operation *operation) {
    for (int i = 0; i < operation->count; i++)
        must(dnnl_memory_destroy(operation->arguments[i].memory));
    must(dnnl_primitive_destroy(operation->primitive));
    *operation = (struct operation){0};
}

/* oneDNN allocates every argument. Those that are the caller's are pointed elsewhere later. */
static dnnl_primitive_desc_t create_rnn(const struct bare *bare, struct operation *operation,
                                        const struct rb_problem *p, size_t layer,
                                        const_dnnl_primitive_desc_t forward) {
    struct rnn_request request = {
        .mode = p->mode,
        .pass = p->pass == RB_TRAIN ? dnnl_forward_training : dnnl_forward_inference,
        .direction =
            p->direction == RB_BI ? dnnl_bidirectional_concat : dnnl_unidirectional_left2right,
        .forward = forward,
    };
    if (forward)
        request.pass = dnnl_backward;
    for (enum slot slot = 0; slot < SLOTS; slot++) {
        request.value[slot] = slot_layout(p, layer, slot, true, false);
        request.gradient[slot] = slot_layout(p, layer, slot, true, true);
    }
    dnnl_primitive_desc_t description = NULL;
    must(describe_rnn(&description, &request, bare->scales, bare->engine));
    must(dnnl_primitive_create(&operation->primitive, description));
    for (enum slot slot = 0; slot < SLOTS; slot++) {
        const int arguments[] = {value_arguments[slot], gradient_arguments[slot]};
        dnnl_memory_t *const memories[] = {&operation->value[slot], &operation->gradient[slot]};
        for (size_t i = 0; i < 2; i++)
            *memories[i] = add_argument(
                bare, operation, arguments[i],
                dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, arguments[i]),
                DNNL_MEMORY_ALLOCATE);
        layout_destroy(request.value[slot]);
        layout_destroy(request.gradient[slot]);
    }
    return description;
}

/* Its source is value[0] and its destination value[1]. */
static void create_reorder(const struct bare *bare, struct operation *reorder, const layout *from,
                           void *from_data, const layout *to, void *to_data) {
    dnnl_primitive_desc_t description = NULL;
    must(dnnl_reorder_primitive_desc_create(&description, from, bare->engine, to, bare->engine,
                                            NULL));
    must(dnnl_primitive_create(&reorder->primitive, description));
    must(dnnl_primitive_desc_destroy(description));
    reorder->value[0] = add_argument(bare, reorder, DNNL_ARG_FROM, from, from_data);
    reorder->value[1] = add_argument(bare, reorder, DNNL_ARG_TO, to, to_data);
}

static void create_layer(const struct bare *bare, struct layer *layer, const struct rb_problem *p,
                         size_t index) {
    dnnl_primitive_desc_t forward = create_rnn(bare, &layer->forward, p, index, NULL);
    if (p->pass == RB_TRAIN) {
        must(dnnl_primitive_desc_destroy(create_rnn(bare, &layer->backward, p, index, forward)));
        const layout *shape = dnnl_primitive_desc_query_md(forward, dnnl_query_workspace_md, 0);
        dnnl_memory_t workspace =
            add_argument(bare, &layer->forward, DNNL_ARG_WORKSPACE, shape, DNNL_MEMORY_ALLOCATE);
        (void)add_argument(bare, &layer->backward, DNNL_ARG_WORKSPACE, shape, data_of(workspace));
        for (enum slot slot = WEIGHTS_LAYER; slot <= WEIGHTS_ITER; slot++) {
            dnnl_memory_t gradient = layer->backward.gradient[slot];
            layout *plain = slot_layout(p, index, slot, false, true);
            create_reorder(bare, &layer->export[slot - WEIGHTS_LAYER], layout_of(gradient),
                           data_of(gradient), plain, DNNL_MEMORY_NONE);
            layout_destroy(plain);
        }
    }
    must(dnnl_primitive_desc_destroy(forward));
}

static void destroy_layers(struct bare *bare) {
    for (struct layer *layer = bare->layers; layer < bare->layers + MOST_LAYERS; layer++) {
        destroy(&layer->export[0]);
        destroy(&layer->export[1]);
        destroy(&layer->backward);
        destroy(&layer->forward);
    }
    must(dnnl_primitive_attr_destroy(bare->scales));
    bare->scales = NULL;
}

static enum rb_status plan(void *context, const struct rb_problem *p, struct rb_reason *why) {
    (void)context;
    if (p->layers > MOST_LAYERS)
        return rb_explain(why, RB_DECLINED, "the bare plugin has at most 8 layers");
    if (p->pass == RB_TRAIN && (p->mode != RB_LSTM || p->proj != 0 || p->direction != RB_FWD))
        return rb_explain(why, RB_DECLINED, "the bare plugin trains only plain forward LSTMs");
    if (p->dtype == RB_I8 && p->mode != RB_LSTM)
        return rb_explain(why, RB_DECLINED, "the bare plugin has int8 only for LSTMs");
    return RB_OK;
}

static void convert(const struct bare *bare, const struct rb_call *call, size_t layer,
                    enum slot slot, dnnl_memory_t converted) {
    struct operation reorder = {0};
    layout *plain = slot_layout(call->problem, layer, slot, false, false);
    create_reorder(bare, &reorder, plain, DNNL_MEMORY_ALLOCATE, layout_of(converted),
                   data_of(converted));
    void *to = data_of(reorder.value[0]);
    for (size_t direction = 0; direction < rb_directions(call->problem); direction++)
        to = gather(to, call, slot, layer, direction);
    run(bare, &reorder);
    destroy(&reorder);
    layout_destroy(plain);
}

/* The primitives are made here, since those of int8 hold the scales. */
static enum rb_status weights(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    struct bare *bare = context;
    destroy_layers(bare);
    if (call->problem->dtype == RB_I8)
        bare->scales = create_scales(call);
    for (size_t index = 0; index < call->problem->layers; index++) {
        struct layer *layer = &bare->layers[index];
        create_layer(bare, layer, call->problem, index);
        for (enum slot slot = WEIGHTS_LAYER; slot <= BIAS; slot++) {
            if (layer->forward.value[slot])
                convert(bare, call, index, slot, layer->forward.value[slot]);
            if (layer->backward.value[slot])
                convert(bare, call, index, slot, layer->backward.value[slot]);
        }
    }
    return RB_OK;
}

static void point(dnnl_memory_t memory, void *data) {
    must(dnnl_memory_set_data_handle(memory, data));
}

/* `initial` and `final` are the roles of h or its gradient. Those of c follow them. */
static void point_states(const dnnl_memory_t memories[SLOTS], const struct rb_call *call,
                         size_t layer, enum rb_role initial, enum rb_role final) {
    const struct rb_problem *p = call->problem;
    for (unsigned c = 0; c < (p->mode == RB_LSTM ? 2U : 1U); c++) {
        const size_t offset = layer * rb_directions(p) * p->batch *
                              (c ? p->hidden : rb_state_width(p)) *
                              rb_dtype_bytes(rb_role_type(p, initial + c));
        point(memories[SRC_ITER + c], (char *)rb_find(call, initial + c, 0, 0) + offset);
        point(memories[DST_ITER + c], (char *)rb_find(call, final + c, 0, 0) + offset);
    }
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    const struct bare *bare = context;
    void *input = rb_find(call, RB_X, 0, 0);
    for (size_t index = 0; index < call->problem->layers; index++) {
        const struct operation *operation = &bare->layers[index].forward;
        point(operation->value[SRC_LAYER], input);
        if (index + 1 == call->problem->layers)
            point(operation->value[DST_LAYER], rb_find(call, RB_Y, 0, 0));
        point_states(operation->value, call, index, RB_H0, RB_HN);
        run(bare, operation);
        input = data_of(operation->value[DST_LAYER]);
    }
    return RB_OK;
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    const struct bare *bare = context;
    const struct rb_problem *p = call->problem;
    float *d_output = rb_find(call, RB_DY, 0, 0);
    for (size_t index = p->layers; index-- > 0;) {
        const struct layer *layer = &bare->layers[index];
        const dnnl_memory_t *value = layer->backward.value, *gradient = layer->backward.gradient;
        point(value[SRC_LAYER],
              index == 0 ? rb_find(call, RB_X, 0, 0) : data_of(layer->forward.value[SRC_LAYER]));
        point(value[DST_LAYER], index + 1 == p->layers ? rb_find(call, RB_Y, 0, 0)
                                                       : data_of(layer->forward.value[DST_LAYER]));
        point(gradient[DST_LAYER], d_output);
        if (index == 0)
            point(gradient[SRC_LAYER], rb_find(call, RB_DX, 0, 0));
        point_states(value, call, index, RB_H0, RB_HN);
        point_states(gradient, call, index, RB_DH0, RB_DHN);
        for (enum slot slot = WEIGHTS_LAYER; slot <= BIAS; slot++)
            if (gradient[slot])
                memset(data_of(gradient[slot]), 0,
                       dnnl_memory_desc_get_size(layout_of(gradient[slot])));
        run(bare, &layer->backward);
        for (unsigned hh = 0; hh < 2; hh++) {
            point(layer->export[hh].value[1], rb_find(call, RB_GRAD_WEIGHT_IH + hh, index, 0));
            run(bare, &layer->export[hh]);
            float *d_bias = rb_find(call, RB_GRAD_BIAS_IH + hh, index, 0);
            if (d_bias)
                memcpy(d_bias, data_of(gradient[BIAS]), 4 * p->hidden * sizeof *d_bias);
        }
        d_output = data_of(gradient[SRC_LAYER]);
    }
    return RB_OK;
}

static enum rb_status open_bare(const struct rb_config *config, void **context,
                                struct rb_reason *why) {
    (void)config;
    struct bare *bare = *context = calloc(1, sizeof *bare);
    if (!bare)
        return rb_explain(why, RB_FAILED, "out of memory");
    must(dnnl_engine_create(&bare->engine, dnnl_cpu, 0));
    must(dnnl_stream_create(&bare->stream, bare->engine, dnnl_stream_default_flags));
    return RB_OK;
}

static void close_bare(void *context) {
    struct bare *bare = context;
    destroy_layers(bare);
    must(dnnl_stream_destroy(bare->stream));
    must(dnnl_engine_destroy(bare->engine));
    free(bare);
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = RB_FEATURE_RNN_TANH | RB_FEATURE_RNN_RELU | RB_FEATURE_LSTM | RB_FEATURE_GRU |
                    RB_FEATURE_GRU_CLASSIC | RB_FEATURE_LAYERS | RB_FEATURE_BI | RB_FEATURE_PROJ |
                    RB_FEATURE_TRAIN | RB_FEATURE_BF16 | RB_FEATURE_INT8,
        .version = "a bare loop over oneDNN's primitives",
        .open = open_bare,
        .plan = plan,
        .weights = weights,
        .forward = forward,
        .backward = backward,
        .close = close_bare,
    };
    return &impl;
}
