#include "blas/weights.h"

static void widen(struct matrix copy, struct matrix given, struct matrix scales) {
    struct format format = *given.format;
    for (size_t row = 0; row < given.rows; row++) {
        if (scales.data)
            format.scale = ((const float *)scales.data)[row];
        format_widen(&format, matrix_at(copy, row, 0), matrix_at(given, row, 0), given.columns);
    }
}

enum visit { MEASURE, FILL, SUBSTITUTE };

/* The copies lie in the order of this walk. */
static void visit_copies(struct network *network, enum visit visit) {
    const struct tensors *tensors = &network->tensors;
    buffer_rewind(&network->weights);
    for (size_t cell = 0; cell < cell_count(&network->problem); cell++) {
        for (enum parameter kind = 0; kind < PARAMETER_KINDS; kind++) {
            struct matrix *given = &tensors->cells[cell].parameter[kind];
            if (!given->format)
                continue;
            const struct matrix copy =
                buffer_take_matrix(&network->weights, given->rows, given->columns);
            if (visit == FILL)
                widen(copy, *given,
                      kind == WEIGHT_HR ? tensors->proj_scales : tensors->weight_scales);
            else if (visit == SUBSTITUTE)
                *given = copy;
        }
    }
}

bool weights_widen(struct network *network) {
    visit_copies(network, MEASURE);
    if (!buffer_fit(&network->weights))
        return false;
    visit_copies(network, FILL);
    return true;
}

void weights_use_copies(struct network *network) {
    visit_copies(network, SUBSTITUTE);
}
