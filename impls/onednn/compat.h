/* One interface to oneDNN 2.6 and 3.x. No other file depends on which it is built with. */
#ifndef ONEDNN_COMPAT_H
#define ONEDNN_COMPAT_H

#include <dnnl.h>
#include <rnnbench.h>

#if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR < 206
#error "the onednn plugin needs oneDNN 2.6 or newer; ONEDNN=0 builds without it"
#endif

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const dnnl_status_t tried = (call);                                                        \
        if (tried != dnnl_success)                                                                 \
            return tried;                                                                          \
    } while (0)

/* Of the library that is loaded, which need not be the one compiled against. */
bool library_older_than(int major, int minor);
bool library_uses(dnnl_cpu_isa_t instructions);

/* A layout is a memory descriptor, by the pointer that oneDNN's functions take. */
#if DNNL_VERSION_MAJOR >= 3
typedef struct dnnl_memory_desc layout;
#else
typedef dnnl_memory_desc_t layout;
#endif

/* NULL strides leave the choice to the primitive. */
dnnl_status_t layout_create(layout **created, enum rb_dtype dtype, int rank, const dnnl_dims_t dims,
                            const dnnl_dim_t *strides);
dnnl_status_t layout_clone(layout **created, const layout *original);
void layout_destroy(layout *created);

/* The tensors of an RNN primitive. */
enum slot {
    SRC_LAYER,
    SRC_ITER,
    SRC_ITER_C,
    WEIGHTS_LAYER,
    WEIGHTS_ITER,
    WEIGHTS_PEEPHOLE,
    WEIGHTS_PROJECTION,
    BIAS,
    DST_LAYER,
    DST_ITER,
    DST_ITER_C,
    AUGRU_ATTENTION,
    SLOTS,
};

struct rnn_request {
    enum rb_mode mode;
    dnnl_prop_kind_t pass;
    dnnl_rnn_direction_t direction;
    layout *value[SLOTS];                /* NULL where the cell has no such tensor. */
    layout *gradient[SLOTS];             /* Backward only. */
    const_dnnl_primitive_desc_t forward; /* Backward only. */
};

dnnl_status_t describe_rnn(dnnl_primitive_desc_t *description, const struct rnn_request *request,
                           const_dnnl_primitive_attr_t attributes, dnnl_engine_t engine);

/* The sum of two tensors of one layout. */
dnnl_status_t describe_sum(dnnl_primitive_desc_t *description, const layout *terms,
                           dnnl_engine_t engine);

/* Attributes that make a reorder add to its destination. */
dnnl_status_t accumulating_attributes_create(dnnl_primitive_attr_t *attributes);

#endif
