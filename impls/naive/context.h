/* The plugin's buffers, and its table of a call's tensors. */
#ifndef NAIVE_CONTEXT_H
#define NAIVE_CONTEXT_H

#include "cell.h"

struct floats {
    float *data;
    size_t count;
};

enum { ROLES = RB_PROJ_SCALES + 1 };

struct naive {
    struct rb_problem problem;
    /* [L][2][ROLES]: the call's tensors. Searching for each would be quadratic in the layers. */
    void **tensors;
    size_t most_layers;
    struct floats scratch, workspace;
    size_t tape_size;
    /* Parts of the scratch. */
    struct terms value, slope;
    struct state recomputed, d_state;
    float *d_sequences[2]; /* The gradients of a layer's input and output, by turns. */
    float *d_attention;    /* [T] */
    float *inference_tape;
    /* Parts that only the narrow types have: fp32 copies of all matrices, and of a step's input. */
    float *wide_matrices;
    struct step_input wide_input;
};

/* Holds a tensor's data, or NULL if the call has none. */
static void **slot(const struct naive *naive, enum rb_role role, size_t layer, size_t direction) {
    return &naive->tensors[(2 * layer + direction) * ROLES + role];
}

static struct format format_of(const struct naive *naive, enum rb_role role) {
    const float *quantization = *slot(naive, RB_QUANTIZATION, 0, 0);
    const enum rb_dtype dtype = rb_role_type(&naive->problem, role);
    return quantization ? (struct format){dtype, quantization[0], quantization[1]}
                        : (struct format){dtype};
}

/* Returns the end of the copy. */
static float *widen_matrix(float *to, const struct naive *naive, const struct rb_tensor *matrix) {
    const float *scales =
        *slot(naive, matrix->role == RB_WEIGHT_HR ? RB_PROJ_SCALES : RB_WEIGHT_SCALES, 0, 0);
    const size_t rows = matrix->dims[0], width = matrix->dims[1];
    for (size_t row = 0; row < rows; row++) {
        const struct format format = {matrix->dtype, scales ? scales[row] : 1};
        for (size_t k = 0; k < width; k++)
            *to++ = element(format, matrix->data, row * width + k);
    }
    return to;
}

/* The table gets every matrix in fp32. */
static void index_tensors(const struct naive *naive, const struct rb_call *call) {
    for (size_t i = 0; i < 2 * naive->problem.layers * ROLES; i++)
        naive->tensors[i] = NULL;
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *tensor = call->tensors[i];
        *slot(naive, tensor->role, tensor->layer, tensor->direction) = tensor->data;
    }
    if (naive->problem.dtype == RB_F32)
        return;
    float *copy = naive->wide_matrices;
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *tensor = call->tensors[i];
        const enum rb_role role = tensor->role;
        if (role == RB_WEIGHT_IH || role == RB_WEIGHT_HH || role == RB_WEIGHT_HR) {
            *slot(naive, role, tensor->layer, tensor->direction) = copy;
            copy = widen_matrix(copy, naive, tensor);
        }
    }
}

#endif
