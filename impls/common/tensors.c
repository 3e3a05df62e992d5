#include "common/tensors.h"

#include <string.h>

static struct format format_for(const struct rb_problem *problem, enum rb_role role) {
    const enum rb_dtype dtype = rb_role_type(problem, role);
    return (struct format){dtype, rb_dtype_bytes(dtype), .scale = 1};
}

void tensors_lay_out(struct tensors *tensors, const struct rb_problem *problem,
                     struct buffer *buffer) {
    tensors->cells = buffer_take(buffer, cell_count(problem), sizeof *tensors->cells);
    tensors->data_format = format_for(problem, RB_X);
    tensors->weight_format = format_for(problem, RB_WEIGHT_IH);
}

static struct matrix *slot_of(struct tensors *tensors, const struct rb_problem *problem,
                              const struct rb_tensor *tensor) {
    struct cell_tensors *cell =
        &tensors->cells[tensor->layer * rb_directions(problem) + tensor->direction];
    const enum rb_role role = tensor->role;
    if (role >= RB_WEIGHT_IH && role <= RB_WEIGHT_PEEPHOLE)
        return &cell->parameter[role - RB_WEIGHT_IH];
    if (role >= RB_GRAD_WEIGHT_IH && role <= RB_GRAD_WEIGHT_PEEPHOLE)
        return &cell->gradient[role - RB_GRAD_WEIGHT_IH];

    struct matrix *const slots[] = {
        [RB_X] = &tensors->x,
        [RB_H0] = &tensors->initial[STATE_H],
        [RB_C0] = &tensors->initial[STATE_C],
        [RB_Y] = &tensors->y,
        [RB_HN] = &tensors->final[STATE_H],
        [RB_CN] = &tensors->final[STATE_C],
        [RB_DY] = &tensors->dy,
        [RB_DHN] = &tensors->d_final[STATE_H],
        [RB_DCN] = &tensors->d_final[STATE_C],
        [RB_DX] = &tensors->dx,
        [RB_DH0] = &tensors->d_initial[STATE_H],
        [RB_DC0] = &tensors->d_initial[STATE_C],
        [RB_ATTENTION] = &tensors->attention,
        [RB_DATTENTION] = &tensors->d_attention,
        [RB_WEIGHT_SCALES] = &tensors->weight_scales,
        [RB_PROJ_SCALES] = &tensors->proj_scales,
    };
    return role <= RB_PROJ_SCALES ? slots[role] : NULL;
}

static const struct format *format_of(const struct tensors *tensors,
                                      const struct rb_tensor *tensor) {
    if (tensor->dtype == RB_F32)
        return NULL;
    const enum rb_role role = tensor->role;
    const bool weight = role == RB_WEIGHT_IH || role == RB_WEIGHT_HH || role == RB_WEIGHT_HR;
    return weight ? &tensors->weight_format : &tensors->data_format;
}

static struct matrix matrix_for(const struct rb_problem *problem, const struct rb_tensor *tensor,
                                const struct format *format) {
    const size_t *dims = tensor->dims;
    const enum rb_role role = tensor->role;
    if (role == RB_X || role == RB_Y || role == RB_DX || role == RB_DY) {
        const struct rb_strides strides = rb_sequence_strides(problem, dims[2]);
        const size_t next_token = strides.step < strides.row ? strides.step : strides.row;
        return (struct matrix){tensor->data, dims[0] * dims[1], dims[2], next_token, format};
    }
    if (role == RB_ATTENTION || role == RB_DATTENTION)
        return matrix_of(tensor->data, problem->seq * problem->batch, 1, format);
    if (role == RB_PROJ_SCALES)
        return matrix_of(tensor->data, 1, dims[0], format);
    if (tensor->rank == 1)
        return matrix_of(tensor->data, rb_gates(problem), problem->hidden, format);
    if (tensor->rank == 2)
        return matrix_of(tensor->data, dims[0], dims[1], format);
    return matrix_of(tensor->data, dims[0] * dims[1], dims[2], format);
}

void tensors_bind(struct tensors *tensors, const struct rb_call *call) {
    memset(tensors, 0, offsetof(struct tensors, cells));
    memset(tensors->cells, 0, cell_count(call->problem) * sizeof *tensors->cells);
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *tensor = call->tensors[i];
        struct matrix *slot = slot_of(tensors, call->problem, tensor);
        if (slot) {
            *slot = matrix_for(call->problem, tensor, format_of(tensors, tensor));
        } else if (tensor->role == RB_LENGTHS) {
            tensors->lengths = tensor->data;
        } else if (tensor->role == RB_QUANTIZATION) {
            const float *quantization = tensor->data;
            tensors->data_format.scale = quantization[0];
            tensors->data_format.shift = quantization[1];
        }
    }
}
