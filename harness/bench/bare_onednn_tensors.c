/* Describes tensors to oneDNN, and copies parameters into its order of gates. */
#include "bare_onednn_tensors.h"

#include <dnnl_debug.h>
#include <stdlib.h>

void must(dnnl_status_t status) {
    if (status == dnnl_success)
        return;
    (void)fprintf(stderr, "bare_onednn: %s\n", dnnl_status2str(status));
    abort();
}

layout *slot_layout(const struct rb_problem *p, size_t layer, enum slot slot, bool chosen,
                    bool gradient) {
    const dnnl_dim_t T = (dnnl_dim_t)p->seq, N = (dnnl_dim_t)p->batch, H = (dnnl_dim_t)p->hidden;
    const dnnl_dim_t D = (dnnl_dim_t)rb_directions(p), G = (dnnl_dim_t)rb_gates(p);
    const dnnl_dim_t R = (dnnl_dim_t)rb_state_width(p);
    const dnnl_dim_t in = (dnnl_dim_t)rb_input_width(p, layer);
    const enum rb_dtype data = gradient ? RB_F32 : rb_role_type(p, RB_X);
    const enum rb_dtype weight = gradient ? RB_F32 : p->dtype;
    layout *made = NULL;
    if (slot == SRC_LAYER || slot == DST_LAYER) {
        const dnnl_dim_t C = slot == SRC_LAYER ? in : D * R;
        must(layout_create(&made, data, 3, (dnnl_dims_t){T, N, C}, (dnnl_dims_t){N * C, C, 1}));
    } else if (slot == WEIGHTS_LAYER || slot == WEIGHTS_ITER) {
        const dnnl_dim_t C = slot == WEIGHTS_LAYER ? in : R;
        const dnnl_dims_t pytorch = {D * G * H * C, G * H * C, 1, H * C, C};
        const dnnl_dims_t transposed = {D * G * H * C, G * H * C, G * H, H, 1};
        const dnnl_dim_t *strides = weight == RB_I8 ? transposed : pytorch;
        must(
            layout_create(&made, weight, 5, (dnnl_dims_t){1, D, C, G, H}, chosen ? NULL : strides));
    } else if (slot == WEIGHTS_PROJECTION && p->proj != 0) {
        const dnnl_dims_t strides = {D * H * R, H * R, R, 1};
        must(layout_create(&made, weight, 4, (dnnl_dims_t){1, D, H, R}, chosen ? NULL : strides));
    } else if (slot == BIAS || slot == SRC_ITER || slot == DST_ITER ||
               ((slot == SRC_ITER_C || slot == DST_ITER_C) && p->mode == RB_LSTM)) {
        const dnnl_dim_t rows = slot == BIAS ? G + (p->mode == RB_GRU) : N;
        const bool is_h = slot == SRC_ITER || slot == DST_ITER;
        const dnnl_dim_t C = is_h ? R : H;
        must(layout_create(&made, is_h ? data : RB_F32, 4, (dnnl_dims_t){1, D, rows, C},
                           (dnnl_dims_t){D * rows * C, rows * C, C, 1}));
    }
    return made;
}

/* oneDNN's GRUs have z before r. */
static size_t pytorch_gate(const struct rb_problem *p, size_t gate) {
    return rb_gates(p) == 3 && gate < 2 ? 1 - gate : gate;
}

static char *gather_matrix(char *to, const struct rb_call *call, enum slot slot, size_t layer,
                           size_t direction) {
    const struct rb_problem *p = call->problem;
    const size_t H = p->hidden, bytes = rb_dtype_bytes(p->dtype);
    enum rb_role role = slot == WEIGHTS_LAYER ? RB_WEIGHT_IH : RB_WEIGHT_HH;
    size_t rows = rb_gates(p) * H;
    size_t width = slot == WEIGHTS_LAYER ? rb_input_width(p, layer) : rb_state_width(p);
    if (slot == WEIGHTS_PROJECTION) {
        role = RB_WEIGHT_HR;
        rows = p->proj;
        width = H;
    }
    const char *from = rb_find(call, role, layer, direction);
    if (slot == WEIGHTS_PROJECTION || p->dtype == RB_I8) {
        for (size_t i = 0; i < rows * width; i++)
            to = mempcpy(to, from + (i % rows * width + i / rows) * bytes, bytes);
        return to;
    }
    for (size_t gate = 0; gate < rb_gates(p); gate++)
        to = mempcpy(to, from + pytorch_gate(p, gate) * H * width * bytes, H * width * bytes);
    return to;
}

static float *gather_bias(float *to, const struct rb_call *call, size_t layer, size_t direction) {
    const struct rb_problem *p = call->problem;
    const size_t H = p->hidden;
    const bool split = p->mode == RB_GRU;
    const float *ih = rb_find(call, RB_BIAS_IH, layer, direction);
    const float *hh = rb_find(call, RB_BIAS_HH, layer, direction);
    for (size_t gate = 0; gate < rb_gates(p); gate++)
        for (size_t i = pytorch_gate(p, gate) * H, end = i + H; i < end; i++)
            *to++ = split && gate == 2 ? ih[i] : ih[i] + hh[i];
    return split ? mempcpy(to, hh + 2 * H, H * sizeof *to) : to;
}

void *gather(void *to, const struct rb_call *call, enum slot slot, size_t layer, size_t direction) {
    if (slot == BIAS)
        return gather_bias(to, call, layer, direction);
    return gather_matrix(to, call, slot, layer, direction);
}

dnnl_primitive_attr_t create_scales(const struct rb_call *call) {
    const struct rb_problem *p = call->problem;
    const float *data = rb_find(call, RB_QUANTIZATION, 0, 0);
    dnnl_primitive_attr_t scales = NULL;
    must(dnnl_primitive_attr_create(&scales));
    must(dnnl_primitive_attr_set_rnn_data_qparams(scales, data[0], data[1]));
    must(dnnl_primitive_attr_set_rnn_weights_qparams(scales, (dnnl_dim_t)(4 * p->hidden),
                                                     1 << 3 | 1 << 4,
                                                     rb_find(call, RB_WEIGHT_SCALES, 0, 0)));
    if (p->proj != 0)
        must(dnnl_primitive_attr_set_rnn_weights_projection_qparams(
            scales, (dnnl_dim_t)p->proj, 1 << 3, rb_find(call, RB_PROJ_SCALES, 0, 0)));
    return scales;
}
