/* The reference for the onednn plugin: the least that a program calling oneDNN must do. It has one
 * primitive for each layer and prepares everything ahead, so that forward and backward only point
 * the primitives at the caller's buffers and run them. It shares only compat.c with the plugin.
 * Any error ends the process, which the harness reports as a crash. */
#include "onednn/compat.h"

#include <dnnl_debug.h>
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
    struct operation export[2]; /* The gradients of weight_ih and weight_hh, to PyTorch's order. */
};

struct bare {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    struct layer layers[MOST_LAYERS];
};

static void must(dnnl_status_t status) {
    if (status == dnnl_success)
        return;
    (void)fprintf(stderr, "bare_onednn: %s\n", dnnl_status2str(status));
    abort();
}

static float *data_of(dnnl_memory_t memory) {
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

/* Weight matrices come in PyTorch's order, or in one that the primitive chooses. */
static layout *slot_layout(const struct rb_problem *p, size_t layer, enum slot slot, bool chosen) {
    const dnnl_dim_t T = (dnnl_dim_t)p->seq, N = (dnnl_dim_t)p->batch, H = (dnnl_dim_t)p->hidden;
    const dnnl_dim_t D = (dnnl_dim_t)rb_directions(p), G = (dnnl_dim_t)rb_gates(p);
    const dnnl_dim_t R = (dnnl_dim_t)rb_state_width(p);
    const dnnl_dim_t in = (dnnl_dim_t)rb_input_width(p, layer);
    layout *made = NULL;
    if (slot == SRC_LAYER || slot == DST_LAYER) {
        const dnnl_dim_t C = slot == SRC_LAYER ? in : D * R;
        must(layout_create(&made, 3, (dnnl_dims_t){T, N, C}, (dnnl_dims_t){N * C, C, 1}));
    } else if (slot == WEIGHTS_LAYER || slot == WEIGHTS_ITER) {
        const dnnl_dim_t C = slot == WEIGHTS_LAYER ? in : R;
        const dnnl_dims_t strides = {D * G * H * C, G * H * C, 1, H * C, C};
        must(layout_create(&made, 5, (dnnl_dims_t){1, D, C, G, H}, chosen ? NULL : strides));
    } else if (slot == WEIGHTS_PROJECTION && p->proj != 0) {
        const dnnl_dims_t strides = {D * H * R, H * R, R, 1};
        must(layout_create(&made, 4, (dnnl_dims_t){1, D, H, R}, chosen ? NULL : strides));
    } else if (slot == BIAS || slot == SRC_ITER || slot == DST_ITER ||
               ((slot == SRC_ITER_C || slot == DST_ITER_C) && p->mode == RB_LSTM)) {
        const dnnl_dim_t rows = slot == BIAS ? G + (p->mode == RB_GRU) : N;
        const dnnl_dim_t C = slot == SRC_ITER || slot == DST_ITER ? R : H;
        must(layout_create(&made, 4, (dnnl_dims_t){1, D, rows, C},
                           (dnnl_dims_t){D * rows * C, rows * C, C, 1}));
    }
    return made;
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
    for (enum slot slot = 0; slot < SLOTS; slot++)
        request.value[slot] = request.gradient[slot] = slot_layout(p, layer, slot, true);
    dnnl_primitive_desc_t description = NULL;
    must(describe_rnn(&description, &request, NULL, bare->engine));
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
            layout *plain = slot_layout(p, index, slot, false);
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
}

static enum rb_status plan(void *context, const struct rb_problem *p, struct rb_reason *why) {
    struct bare *bare = context;
    if (p->layers > MOST_LAYERS)
        return rb_explain(why, RB_DECLINED, "the bare plugin has at most 8 layers");
    if (p->pass == RB_TRAIN && (p->mode != RB_LSTM || p->proj != 0 || p->direction != RB_FWD))
        return rb_explain(why, RB_DECLINED, "the bare plugin trains only plain forward LSTMs");
    destroy_layers(bare);
    for (size_t layer = 0; layer < p->layers; layer++)
        create_layer(bare, &bare->layers[layer], p, layer);
    return RB_OK;
}

/* Appends one direction's parameter in the order of slot_layout, and returns its end. */
static float *gather(float *to, const struct rb_call *call, enum slot slot, size_t layer,
                     size_t direction) {
    const struct rb_problem *p = call->problem;
    const size_t H = p->hidden;
    if (slot == WEIGHTS_PROJECTION) {
        const float *weight = rb_find(call, RB_WEIGHT_HR, layer, direction);
        for (size_t i = 0; i < H * p->proj; i++)
            *to++ = weight[i % p->proj * H + i / p->proj];
        return to;
    }
    const bool z_first = rb_gates(p) == 3, split_bias = p->mode == RB_GRU;
    const float *ih = rb_find(call, slot == BIAS ? RB_BIAS_IH : RB_WEIGHT_IH, layer, direction);
    const float *hh = rb_find(call, slot == BIAS ? RB_BIAS_HH : RB_WEIGHT_HH, layer, direction);
    const size_t width = slot == WEIGHTS_LAYER ? rb_input_width(p, layer) : rb_state_width(p);
    const size_t count = slot == BIAS ? H : H * width;
    for (size_t gate = 0; gate < rb_gates(p); gate++, to += count) {
        const size_t first = (z_first && gate < 2 ? 1 - gate : gate) * count;
        memcpy(to, (slot == WEIGHTS_ITER ? hh : ih) + first, count * sizeof *to);
        for (size_t i = 0; i < H && slot == BIAS && !(split_bias && gate == 2); i++)
            to[i] += hh[first + i];
    }
    if (slot == BIAS && split_bias)
        to = mempcpy(to, hh + 2 * H, H * sizeof *to);
    return to;
}

static void convert(const struct bare *bare, const struct rb_call *call, size_t layer,
                    enum slot slot, dnnl_memory_t converted) {
    struct operation reorder = {0};
    layout *plain = slot_layout(call->problem, layer, slot, false);
    create_reorder(bare, &reorder, plain, DNNL_MEMORY_ALLOCATE, layout_of(converted),
                   data_of(converted));
    float *to = data_of(reorder.value[0]);
    for (size_t direction = 0; direction < rb_directions(call->problem); direction++)
        to = gather(to, call, slot, layer, direction);
    run(bare, &reorder);
    destroy(&reorder);
    layout_destroy(plain);
}

static enum rb_status weights(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    const struct bare *bare = context;
    for (size_t index = 0; index < call->problem->layers; index++) {
        const struct layer *layer = &bare->layers[index];
        for (enum slot slot = WEIGHTS_LAYER; slot <= BIAS; slot++) {
            if (layer->forward.value[slot])
                convert(bare, call, index, slot, layer->forward.value[slot]);
            if (layer->backward.value[slot])
                convert(bare, call, index, slot, layer->backward.value[slot]);
        }
    }
    return RB_OK;
}

static void point(dnnl_memory_t memory, float *data) {
    must(dnnl_memory_set_data_handle(memory, data));
}

/* `initial` and `final` are the roles of h or its gradient. Those of c follow them. */
static void point_states(const dnnl_memory_t memories[SLOTS], const struct rb_call *call,
                         size_t layer, enum rb_role initial, enum rb_role final) {
    const struct rb_problem *p = call->problem;
    for (unsigned c = 0; c < (p->mode == RB_LSTM ? 2U : 1U); c++) {
        const size_t offset =
            layer * rb_directions(p) * p->batch * (c ? p->hidden : rb_state_width(p));
        point(memories[SRC_ITER + c], (float *)rb_find(call, initial + c, 0, 0) + offset);
        point(memories[DST_ITER + c], (float *)rb_find(call, final + c, 0, 0) + offset);
    }
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)why;
    const struct bare *bare = context;
    float *input = rb_find(call, RB_X, 0, 0);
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
                    RB_FEATURE_TRAIN,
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
