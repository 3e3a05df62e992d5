#include "onednn/primitive.h"

#define SLOT_ARGUMENT(slot) [slot] = DNNL_ARG_##slot, [GRADIENTS + (slot)] = DNNL_ARG_DIFF_##slot

static const int rnn_arguments[RNN_BUFFERS] = {
    SLOT_ARGUMENT(SRC_LAYER),          SLOT_ARGUMENT(SRC_ITER),
    SLOT_ARGUMENT(SRC_ITER_C),         SLOT_ARGUMENT(WEIGHTS_LAYER),
    SLOT_ARGUMENT(WEIGHTS_ITER),       SLOT_ARGUMENT(WEIGHTS_PEEPHOLE),
    SLOT_ARGUMENT(WEIGHTS_PROJECTION), SLOT_ARGUMENT(BIAS),
    SLOT_ARGUMENT(DST_LAYER),          SLOT_ARGUMENT(DST_ITER),
    SLOT_ARGUMENT(DST_ITER_C),         SLOT_ARGUMENT(AUGRU_ATTENTION),
    [WORKSPACE] = DNNL_ARG_WORKSPACE,  [SCRATCHPAD] = DNNL_ARG_SCRATCHPAD,
};

dnnl_status_t device_open(struct device *device) {
    TRY(dnnl_engine_create(&device->engine, dnnl_cpu, 0));
    TRY(dnnl_stream_create(&device->stream, device->engine, dnnl_stream_default_flags));
    TRY(dnnl_primitive_attr_create(&device->own_scratchpad));
    TRY(dnnl_primitive_attr_set_scratchpad_mode(device->own_scratchpad, dnnl_scratchpad_mode_user));
    return accumulating_attributes_create(&device->accumulating);
}

void device_close(struct device *device) {
    (void)dnnl_primitive_attr_destroy(device->accumulating);
    (void)dnnl_primitive_attr_destroy(device->own_scratchpad);
    if (device->stream)
        (void)dnnl_stream_destroy(device->stream);
    if (device->engine)
        (void)dnnl_engine_destroy(device->engine);
}

static const layout *argument_layout(const_dnnl_primitive_desc_t description, int argument) {
    const layout *found =
        dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, argument);
    return found && dnnl_memory_desc_get_size(found) != 0 ? found : NULL;
}

const layout *expected_layout(const_dnnl_primitive_desc_t description, size_t buffer) {
    return argument_layout(description, rnn_arguments[buffer]);
}

size_t expected_bytes(const_dnnl_primitive_desc_t description, size_t buffer) {
    const layout *expected = expected_layout(description, buffer);
    return expected ? dnnl_memory_desc_get_size(expected) : 0;
}

static dnnl_status_t create(struct primitive *primitive, struct device *device,
                            const_dnnl_primitive_desc_t description, const int arguments[],
                            size_t count) {
    for (size_t buffer = 0; buffer < count; buffer++) {
        const layout *expected = argument_layout(description, arguments[buffer]);
        if (!expected)
            continue;
        dnnl_memory_t memory = NULL;
        TRY(dnnl_memory_create(&memory, expected, device->engine, DNNL_MEMORY_NONE));
        device->memory_objects++;
        primitive->buffer_of_argument[primitive->count] = (uint8_t)buffer;
        primitive->arguments[primitive->count++] = (dnnl_exec_arg_t){arguments[buffer], memory};
    }
    return dnnl_primitive_create(&primitive->handle, description);
}

dnnl_status_t primitive_create_rnn(struct primitive *primitive, struct device *device,
                                   const_dnnl_primitive_desc_t description) {
    return create(primitive, device, description, rnn_arguments, RNN_BUFFERS);
}

dnnl_status_t primitive_create_reorder(struct primitive *primitive, struct device *device,
                                       const layout *from, const layout *to,
                                       const_dnnl_primitive_attr_t attributes) {
    static const int arguments[] = {DNNL_ARG_FROM, DNNL_ARG_TO};
    dnnl_primitive_desc_t description = NULL;
    TRY(dnnl_reorder_primitive_desc_create(&description, from, device->engine, to, device->engine,
                                           attributes));
    const dnnl_status_t status = create(primitive, device, description, arguments, 2);
    (void)dnnl_primitive_desc_destroy(description);
    return status;
}

dnnl_status_t primitive_create_sum(struct primitive *primitive, struct device *device,
                                   enum rb_dtype dtype, size_t count) {
    static const int arguments[] = {DNNL_ARG_DST, DNNL_ARG_MULTIPLE_SRC, DNNL_ARG_MULTIPLE_SRC + 1};
    layout *terms = NULL;
    dnnl_primitive_desc_t description = NULL;
    TRY(layout_create(&terms, dtype, 1, (dnnl_dims_t){(dnnl_dim_t)count}, (dnnl_dims_t){1}));
    dnnl_status_t status = describe_sum(&description, terms, device->engine);
    if (status == dnnl_success)
        status = create(primitive, device, description, arguments, 3);
    (void)dnnl_primitive_desc_destroy(description);
    layout_destroy(terms);
    return status;
}

dnnl_status_t primitive_run(const struct primitive *primitive, const struct device *device,
                            void *const buffers[]) {
    for (int i = 0; i < primitive->count; i++)
        TRY(dnnl_memory_set_data_handle(primitive->arguments[i].memory,
                                        buffers[primitive->buffer_of_argument[i]]));
    TRY(dnnl_primitive_execute(primitive->handle, device->stream, primitive->count,
                               primitive->arguments));
    return dnnl_stream_wait(device->stream);
}

dnnl_status_t primitive_run_sum(const struct primitive *sum, const struct device *device,
                                void *total, void *term) {
    /* In place, oneDNN is right only if the destination is the first source. */
    return primitive_run(sum, device, (void *const[]){total, total, term});
}

void primitive_destroy(struct primitive *primitive, struct device *device) {
    for (int i = 0; i < primitive->count; i++)
        (void)dnnl_memory_destroy(primitive->arguments[i].memory);
    device->memory_objects -= (size_t)primitive->count;
    (void)dnnl_primitive_destroy(primitive->handle);
    *primitive = (struct primitive){0};
}
