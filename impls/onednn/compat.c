#include "onednn/compat.h"

#include <stdlib.h>

#define LSTM_TENSORS(t)                                                                            \
    (t)[SRC_LAYER], (t)[SRC_ITER], (t)[SRC_ITER_C], (t)[WEIGHTS_LAYER], (t)[WEIGHTS_ITER],         \
        (t)[WEIGHTS_PEEPHOLE], (t)[WEIGHTS_PROJECTION], (t)[BIAS], (t)[DST_LAYER], (t)[DST_ITER],  \
        (t)[DST_ITER_C]
#define TENSORS(t)                                                                                 \
    (t)[SRC_LAYER], (t)[SRC_ITER], (t)[WEIGHTS_LAYER], (t)[WEIGHTS_ITER], (t)[BIAS],               \
        (t)[DST_LAYER], (t)[DST_ITER]
#define AUGRU_TENSORS(t)                                                                           \
    (t)[SRC_LAYER], (t)[SRC_ITER], (t)[AUGRU_ATTENTION], (t)[WEIGHTS_LAYER], (t)[WEIGHTS_ITER],    \
        (t)[BIAS], (t)[DST_LAYER], (t)[DST_ITER]

static const float unit_scales[] = {1, 1};

static const dnnl_data_type_t data_types[] = {
    [RB_F32] = dnnl_f32, [RB_BF16] = dnnl_bf16, [RB_F16] = dnnl_f16,
    [RB_I8] = dnnl_s8,   [RB_U8] = dnnl_u8,
};

bool library_older_than(int major, int minor) {
    const dnnl_version_t *loaded = dnnl_version();
    return loaded->major < major || (loaded->major == major && loaded->minor < minor);
}

bool library_uses(dnnl_cpu_isa_t instructions) {
#ifdef __x86_64__
    return (dnnl_get_effective_cpu_isa() & instructions) == instructions;
#else
    (void)instructions; /* They are x86's, and another architecture's bits mean other things. */
    return false;
#endif
}

static dnnl_alg_kind_t activation(const struct rnn_request *request) {
    return request->mode == RB_RNN_RELU ? dnnl_eltwise_relu : dnnl_eltwise_tanh;
}

#if DNNL_VERSION_MAJOR >= 3

dnnl_status_t layout_create(layout **created, enum rb_dtype dtype, int rank, const dnnl_dims_t dims,
                            const dnnl_dim_t *strides) {
    if (strides)
        return dnnl_memory_desc_create_with_strides(created, rank, dims, data_types[dtype],
                                                    strides);
    return dnnl_memory_desc_create_with_tag(created, rank, dims, data_types[dtype],
                                            dnnl_format_tag_any);
}

dnnl_status_t layout_clone(layout **created, const layout *original) {
    return dnnl_memory_desc_clone(created, original);
}

void layout_destroy(layout *created) {
    (void)dnnl_memory_desc_destroy(created);
}

dnnl_status_t describe_rnn(dnnl_primitive_desc_t *description, const struct rnn_request *request,
                           const_dnnl_primitive_attr_t attributes, dnnl_engine_t engine) {
    const struct rnn_request *r = request;
    const bool backward = r->pass == dnnl_backward;
    switch (r->mode) {
    case RB_LSTM:
        return backward
                   ? dnnl_lstm_backward_primitive_desc_create(
                         description, engine, r->pass, r->direction, LSTM_TENSORS(r->value),
                         LSTM_TENSORS(r->gradient), 0, r->forward, attributes)
                   : dnnl_lstm_forward_primitive_desc_create(description, engine, r->pass,
                                                             r->direction, LSTM_TENSORS(r->value),
                                                             0, attributes);
    case RB_GRU:
    case RB_GRU_CLASSIC:
        if (backward)
            return (r->mode == RB_GRU ? dnnl_lbr_gru_backward_primitive_desc_create
                                      : dnnl_gru_backward_primitive_desc_create)(
                description, engine, r->pass, r->direction, TENSORS(r->value), TENSORS(r->gradient),
                0, r->forward, attributes);
        return (r->mode == RB_GRU ? dnnl_lbr_gru_forward_primitive_desc_create
                                  : dnnl_gru_forward_primitive_desc_create)(
            description, engine, r->pass, r->direction, TENSORS(r->value), 0, attributes);
    case RB_AUGRU:
    case RB_AUGRU_CLASSIC:
        if (backward)
            return (r->mode == RB_AUGRU ? dnnl_lbr_augru_backward_primitive_desc_create
                                        : dnnl_augru_backward_primitive_desc_create)(
                description, engine, r->pass, r->direction, AUGRU_TENSORS(r->value),
                AUGRU_TENSORS(r->gradient), 0, r->forward, attributes);
        return (r->mode == RB_AUGRU ? dnnl_lbr_augru_forward_primitive_desc_create
                                    : dnnl_augru_forward_primitive_desc_create)(
            description, engine, r->pass, r->direction, AUGRU_TENSORS(r->value), 0, attributes);
    default:
        return backward
                   ? dnnl_vanilla_rnn_backward_primitive_desc_create(
                         description, engine, r->pass, activation(r), r->direction,
                         TENSORS(r->value), TENSORS(r->gradient), 0, 0, 0, r->forward, attributes)
                   : dnnl_vanilla_rnn_forward_primitive_desc_create(
                         description, engine, r->pass, activation(r), r->direction,
                         TENSORS(r->value), 0, 0, 0, attributes);
    }
}

dnnl_status_t describe_sum(dnnl_primitive_desc_t *description, const layout *terms,
                           dnnl_engine_t engine) {
    const layout *const sources[] = {terms, terms};
    return dnnl_sum_primitive_desc_create(description, engine, terms, 2, unit_scales, sources,
                                          NULL);
}

#else

dnnl_status_t layout_create(layout **created, enum rb_dtype dtype, int rank, const dnnl_dims_t dims,
                            const dnnl_dim_t *strides) {
    layout value;
    TRY(strides ? dnnl_memory_desc_init_by_strides(&value, rank, dims, data_types[dtype], strides)
                : dnnl_memory_desc_init_by_tag(&value, rank, dims, data_types[dtype],
                                               dnnl_format_tag_any));
    return layout_clone(created, &value);
}

dnnl_status_t layout_clone(layout **created, const layout *original) {
    *created = malloc(sizeof **created);
    if (!*created)
        return dnnl_out_of_memory;
    **created = *original;
    return dnnl_success;
}

void layout_destroy(layout *created) {
    free(created);
}

static dnnl_status_t fill_operation(dnnl_rnn_desc_t *operation, const struct rnn_request *r) {
    const bool backward = r->pass == dnnl_backward;
    switch (r->mode) {
    case RB_LSTM:
        return backward ? dnnl_lstm_backward_desc_init_v3(operation, r->pass, r->direction,
                                                          LSTM_TENSORS(r->value),
                                                          LSTM_TENSORS(r->gradient), 0)
                        : dnnl_lstm_forward_desc_init_v3(operation, r->pass, r->direction,
                                                         LSTM_TENSORS(r->value), 0);
    case RB_GRU:
    case RB_GRU_CLASSIC:
        if (backward)
            return (r->mode == RB_GRU ? dnnl_lbr_gru_backward_desc_init
                                      : dnnl_gru_backward_desc_init)(
                operation, r->pass, r->direction, TENSORS(r->value), TENSORS(r->gradient), 0);
        return (r->mode == RB_GRU ? dnnl_lbr_gru_forward_desc_init : dnnl_gru_forward_desc_init)(
            operation, r->pass, r->direction, TENSORS(r->value), 0);
    case RB_AUGRU:
    case RB_AUGRU_CLASSIC:
        if (backward)
            return (r->mode == RB_AUGRU ? dnnl_lbr_augru_backward_desc_init
                                        : dnnl_augru_backward_desc_init)(
                operation, r->pass, r->direction, AUGRU_TENSORS(r->value),
                AUGRU_TENSORS(r->gradient), 0);
        return (r->mode == RB_AUGRU ? dnnl_lbr_augru_forward_desc_init
                                    : dnnl_augru_forward_desc_init)(
            operation, r->pass, r->direction, AUGRU_TENSORS(r->value), 0);
    default:
        return backward
                   ? dnnl_vanilla_rnn_backward_desc_init(operation, r->pass, activation(r),
                                                         r->direction, TENSORS(r->value),
                                                         TENSORS(r->gradient), 0, 0, 0)
                   : dnnl_vanilla_rnn_forward_desc_init(operation, r->pass, activation(r),
                                                        r->direction, TENSORS(r->value), 0, 0, 0);
    }
}

dnnl_status_t describe_rnn(dnnl_primitive_desc_t *description, const struct rnn_request *request,
                           const_dnnl_primitive_attr_t attributes, dnnl_engine_t engine) {
    dnnl_rnn_desc_t operation;
    TRY(fill_operation(&operation, request));
    return dnnl_primitive_desc_create(description, &operation, attributes, engine,
                                      request->forward);
}

dnnl_status_t describe_sum(dnnl_primitive_desc_t *description, const layout *terms,
                           dnnl_engine_t engine) {
    const layout sources[] = {*terms, *terms};
    return dnnl_sum_primitive_desc_create(description, terms, 2, unit_scales, sources, NULL,
                                          engine);
}

#endif

dnnl_status_t accumulating_attributes_create(dnnl_primitive_attr_t *attributes) {
    dnnl_post_ops_t operations = NULL;
    TRY(dnnl_primitive_attr_create(attributes));
    TRY(dnnl_post_ops_create(&operations));
#if DNNL_VERSION_MAJOR >= 3
    dnnl_status_t status = dnnl_post_ops_append_sum(operations, 1, 0, dnnl_data_type_undef);
#else
    dnnl_status_t status = dnnl_post_ops_append_sum(operations, 1);
#endif
    if (status == dnnl_success)
        status = dnnl_primitive_attr_set_post_ops(*attributes, operations);
    (void)dnnl_post_ops_destroy(operations);
    return status;
}
