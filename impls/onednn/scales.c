#include "onednn/scales.h"

/* The dimensions along which scales vary: gates and outputs of ldigo, and outputs of ldio. */
enum { EACH_GATE_ROW = 1 << 3 | 1 << 4, EACH_PROJECTED_ROW = 1 << 3 };

void scales_lay_out(struct scales *scales, const struct rb_problem *problem,
                    struct buffer *buffer) {
    const bool needed = problem->dtype == RB_I8;
    scales->weights = buffer_take_if(needed, buffer, rb_gates(problem), problem->hidden);
    scales->projection = buffer_take_if(needed && problem->proj != 0, buffer, 1, problem->proj);
}

static bool same_row(struct matrix a, struct matrix b) {
    return !a.data || !b.data || memcmp(a.data, b.data, a.columns * sizeof(float)) == 0;
}

static struct matrix held_gate(const struct scales *scales, const struct rb_problem *problem,
                               size_t gate) {
    return matrix_block(scales->weights, gate_position(problem, gate), 1);
}

bool scales_are_current(const struct scales *scales, const struct rb_problem *problem,
                        const struct tensors *tensors) {
    bool same = scales->attributes && scales->scale == tensors->data_format.scale &&
                scales->shift == tensors->data_format.shift &&
                same_row(scales->projection, tensors->proj_scales);
    for (size_t gate = 0; same && gate < rb_gates(problem); gate++)
        same = same_row(held_gate(scales, problem, gate),
                        matrix_block(tensors->weight_scales, gate, 1));
    return same;
}

static dnnl_status_t set_attributes(const struct scales *scales, const struct rb_problem *p) {
    TRY(dnnl_primitive_attr_set_rnn_data_qparams(scales->attributes, scales->scale, scales->shift));
    TRY(dnnl_primitive_attr_set_rnn_weights_qparams(
        scales->attributes, p->common_scale ? 1 : (dnnl_dim_t)(rb_gates(p) * p->hidden),
        p->common_scale ? 0 : EACH_GATE_ROW, scales->weights.data));
    if (p->proj == 0)
        return dnnl_success;
    return dnnl_primitive_attr_set_rnn_weights_projection_qparams(
        scales->attributes, p->common_proj_scale ? 1 : (dnnl_dim_t)p->proj,
        p->common_proj_scale ? 0 : EACH_PROJECTED_ROW, scales->projection.data);
}

dnnl_status_t scales_renew(struct scales *scales, const struct rb_problem *problem,
                           const struct tensors *tensors, const_dnnl_primitive_attr_t base) {
    scales_forget(scales);
    scales->scale = tensors->data_format.scale;
    scales->shift = tensors->data_format.shift;
    matrix_store(scales->projection, tensors->proj_scales, OVERWRITE);
    for (size_t gate = 0; gate < rb_gates(problem); gate++)
        matrix_store(held_gate(scales, problem, gate),
                     matrix_block(tensors->weight_scales, gate, 1), OVERWRITE);
    TRY(dnnl_primitive_attr_clone(&scales->attributes, base));
    return set_attributes(scales, problem);
}

void scales_forget(struct scales *scales) {
    (void)dnnl_primitive_attr_destroy(scales->attributes);
    scales->attributes = NULL;
}
