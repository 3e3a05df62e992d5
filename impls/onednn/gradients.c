#include "onednn/gradients.h"

void gradients_clear(const struct group *group) {
    for (enum slot slot = 0; slot < SLOTS; slot++) {
        const struct matrix gradient = group->d_weights[slot];
        matrix_zero(matrix_of(gradient.data, 1, gradient.rows * gradient.columns, NULL));
    }
}

static dnnl_status_t export_matrix(const struct network *network, const struct group *group,
                                   enum slot slot, struct matrix from, struct matrix to) {
    const struct weight_shape shape = weight_shape_of(&network->problem, &group->stack, slot);
    for (size_t gate = 0; gate < shape.gates; gate++) {
        void *const buffers[] = {
            matrix_at(from, 0, gate_position(&network->problem, gate) * shape.outputs),
            matrix_block(to, gate, shape.outputs).data};
        TRY(primitive_run(&group->export_gate[slot], &network->device, buffers));
    }
    return dnnl_success;
}

/* Both terms of a merged bias get its whole gradient. */
static void export_biases(const struct rb_problem *problem, struct matrix from,
                          const struct cell_tensors *cell) {
    for (enum parameter bias = BIAS_IH; bias <= BIAS_HH; bias++)
        for (size_t gate = 0; gate < rb_gates(problem); gate++)
            matrix_store(matrix_block(cell->gradient[bias], gate, 1),
                         matrix_block(from, bias_position(problem, bias, gate), 1),
                         output_store(problem));
}

dnnl_status_t gradients_export(const struct network *network, const struct group *group) {
    const struct rb_problem *p = &network->problem;
    const size_t cells = stack_cells(&group->stack);
    for (size_t i = 0; i < cells; i++) {
        const struct cell_tensors *cell = &network->tensors.cells[group->stack.first_cell + i];
        for (enum slot slot = 0; slot < SLOTS; slot++) {
            const struct matrix all = group->d_weights[slot];
            const struct matrix from = matrix_block(all, i, all.rows / cells);
            if (!from.data)
                continue;
            if (slot == BIAS)
                export_biases(p, from, cell);
            else if (slot == WEIGHTS_PEEPHOLE)
                matrix_store(cell->gradient[PEEPHOLE], from, output_store(p));
            else
                TRY(export_matrix(network, group, slot, from, cell->gradient[parameter_of(slot)]));
        }
    }
    return dnnl_success;
}
