/* A oneDNN primitive with memory objects of its own. Running it swaps only their data handles. */
#ifndef ONEDNN_PRIMITIVE_H
#define ONEDNN_PRIMITIVE_H

#include "onednn/compat.h"

struct device {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_attr_t own_scratchpad;
    dnnl_primitive_attr_t accumulating;
    size_t memory_objects; /* Held by all live primitives. */
};

dnnl_status_t device_open(struct device *device);
void device_close(struct device *device);

/* An RNN primitive's buffers: its slots, these two, then the slots' gradients. */
enum { WORKSPACE = SLOTS, SCRATCHPAD, GRADIENTS, RNN_BUFFERS = GRADIENTS + SLOTS };

/* Zeroed, it is empty. Destroy it even if its creation failed. */
struct primitive {
    dnnl_primitive_t handle;
    int count;
    dnnl_exec_arg_t arguments[RNN_BUFFERS];
    uint8_t buffer_of_argument[RNN_BUFFERS];
};

dnnl_status_t primitive_create_rnn(struct primitive *primitive, struct device *device,
                                   const_dnnl_primitive_desc_t description);

/* Its buffers are {from, to}. `attributes` may be NULL. */
dnnl_status_t primitive_create_reorder(struct primitive *primitive, struct device *device,
                                       const layout *from, const layout *to,
                                       const_dnnl_primitive_attr_t attributes);

dnnl_status_t primitive_create_sum(struct primitive *primitive, struct device *device,
                                   enum rb_dtype dtype, size_t count);

/* Returns when the work is done. */
dnnl_status_t primitive_run(const struct primitive *primitive, const struct device *device,
                            void *const buffers[]);

/* total += term */
dnnl_status_t primitive_run_sum(const struct primitive *sum, const struct device *device,
                                void *total, void *term);

void primitive_destroy(struct primitive *primitive, struct device *device);

/* The layout that an RNN description expects of a buffer, or NULL if it takes none. */
const layout *expected_layout(const_dnnl_primitive_desc_t description, size_t buffer);
size_t expected_bytes(const_dnnl_primitive_desc_t description, size_t buffer);

#endif
