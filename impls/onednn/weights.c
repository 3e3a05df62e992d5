#include "onednn/weights.h"

#include <stdlib.h>

static bool same_source(const struct converted *a, const struct converted *b) {
    return a->slot == b->slot && a->phase == b->phase && a->mode == b->mode &&
           a->from_zeros == b->from_zeros;
}

static dnnl_status_t make_room(struct weights *weights, size_t cells) {
    if (cells <= weights->cells)
        return dnnl_success;
    struct converted **grown = reallocarray(weights->of_cell, cells, sizeof(struct converted *));
    if (!grown)
        return dnnl_out_of_memory;
    weights->of_cell = grown;
    while (weights->cells < cells)
        grown[weights->cells++] = NULL;
    return dnnl_success;
}

/* Layouts compare equal whatever the stride of a dimension of 1, yet a primitive reads its leading
 * dimension from such strides. So that a copy's layout can be offered to other primitives, the
 * phases share no copy, and a plan's first claim renews the layout. */
dnnl_status_t weights_claim(struct weights *weights, const struct rb_problem *problem,
                            const struct stack *stack, enum slot slot, enum phase phase,
                            const layout *wanted, const struct converted **copy) {
    TRY(make_room(weights, cell_count(problem)));
    struct converted **list = &weights->of_cell[stack->first_cell];
    const struct converted fresh = {
        .next = *list,
        .stack = *stack,
        .slot = slot,
        .phase = phase,
        .mode = problem->mode,
        .from_zeros = slot == BIAS && !problem->bias,
    };
    struct converted *found = *list;
    while (found && !(same_source(found, &fresh) && dnnl_memory_desc_equal(found->layout, wanted)))
        found = found->next;
    if (!found) {
        found = malloc(sizeof *found);
        if (!found)
            return dnnl_out_of_memory;
        *found = fresh;
        *list = found;
    }
    if (!found->claimed) {
        layout *renewed = NULL;
        TRY(layout_clone(&renewed, wanted));
        layout_destroy(found->layout);
        found->layout = renewed;
        found->claimed = true;
    }
    *copy = found;
    return dnnl_success;
}

void weights_release_claims(struct weights *weights) {
    for (size_t cell = 0; cell < weights->cells; cell++)
        for (struct converted *copy = weights->of_cell[cell]; copy; copy = copy->next)
            copy->claimed = false;
}

static void drop_unclaimed(struct converted **link) {
    while (*link) {
        struct converted *copy = *link;
        if (copy->claimed) {
            link = &copy->next;
            continue;
        }
        *link = copy->next;
        layout_destroy(copy->layout);
        buffer_free(&copy->buffer);
        free(copy);
    }
}

void weights_drop_unclaimed(struct weights *weights) {
    for (size_t cell = 0; cell < weights->cells; cell++)
        drop_unclaimed(&weights->of_cell[cell]);
}

void weights_free(struct weights *weights) {
    weights_release_claims(weights);
    weights_drop_unclaimed(weights);
    free(weights->of_cell);
}

/* oneDNN 2.6 crashes if it has to transpose a projection while packing it, and the int8 brgemm
 * kernels take their weights from INPUT_MAJOR only. */
static enum arrangement gathered_arrangement(const struct rb_problem *problem, enum slot slot) {
    const bool transposed = slot == WEIGHTS_PROJECTION || slot_type(problem, slot) == RB_I8;
    return transposed ? INPUT_MAJOR : OUTPUT_MAJOR;
}

static inline void transpose_elements(struct matrix to, struct matrix from, size_t bytes) {
    for (size_t row = 0; row < to.rows; row++) {
        char *target = matrix_at(to, row, 0);
        const char *source = matrix_at(from, 0, row);
        for (size_t column = 0; column < to.columns; column++)
            memcpy(target + column * bytes, source + column * from.stride * bytes, bytes);
    }
}

/* With a constant size, each copy is one move. */
static void transpose(struct matrix to, struct matrix from) {
    const size_t bytes = format_bytes(to.format);
    if (bytes == 1)
        transpose_elements(to, from, 1);
    else if (bytes == 2)
        transpose_elements(to, from, 2);
    else
        transpose_elements(to, from, sizeof(float));
}

static void gather_transposed(struct matrix gathered, const struct rb_problem *problem,
                              struct matrix given) {
    const size_t outputs = given.rows / gathered.rows;
    const struct matrix all = matrix_of(gathered.data, given.columns, given.rows, given.format);
    for (size_t gate = 0; gate < gathered.rows; gate++) {
        const struct span columns = {gate_position(problem, gate) * outputs, outputs};
        transpose(matrix_columns(all, columns), matrix_block(given, gate, outputs));
    }
}

/* `gathered` has a row for each of oneDNN's gates. */
static void gather_cell(struct matrix gathered, const struct rb_problem *problem,
                        const struct cell_tensors *cell, enum slot slot) {
    if (gathered_arrangement(problem, slot) == INPUT_MAJOR) {
        gather_transposed(gathered, problem, cell->parameter[parameter_of(slot)]);
        return;
    }
    if (slot != BIAS) {
        const struct matrix gates = matrix_of(cell->parameter[parameter_of(slot)].data,
                                              gathered.rows, gathered.columns, gathered.format);
        for (size_t gate = 0; gate < gates.rows; gate++)
            matrix_store(matrix_block(gathered, gate_position(problem, gate), 1),
                         matrix_block(gates, gate, 1), OVERWRITE);
        return;
    }
    matrix_zero(gathered);
    for (enum parameter bias = BIAS_IH; bias <= BIAS_HH; bias++)
        for (size_t gate = 0; gate < rb_gates(problem); gate++)
            matrix_store(matrix_block(gathered, bias_position(problem, bias, gate), 1),
                         matrix_block(cell->parameter[bias], gate, 1), ACCUMULATE);
}

static dnnl_status_t reorder_into(const struct converted *copy, struct device *device,
                                  const struct rb_problem *problem, void *gathered) {
    layout *plain = NULL;
    struct primitive reorder = {0};
    TRY(weight_layout_create(&plain, problem, &copy->stack, copy->slot,
                             slot_type(problem, copy->slot),
                             gathered_arrangement(problem, copy->slot)));
    dnnl_status_t status = primitive_create_reorder(&reorder, device, plain, copy->layout, NULL);
    if (status == dnnl_success)
        status = primitive_run(&reorder, device, (void *const[]){gathered, copy->buffer.data});
    primitive_destroy(&reorder, device);
    layout_destroy(plain);
    return status;
}

static dnnl_status_t convert(struct converted *copy, struct device *device,
                             const struct rb_problem *problem, const struct cell_tensors *cells) {
    (void)buffer_take(&copy->buffer, dnnl_memory_desc_get_size(copy->layout), 1);
    if (!buffer_fit(&copy->buffer))
        return dnnl_out_of_memory;

    const struct weight_shape shape = weight_shape_of(problem, &copy->stack, copy->slot);
    const size_t rows = stack_cells(&copy->stack) * shape.gates;
    const size_t columns = shape.outputs * shape.inputs;
    const struct format *format = is_matrix(copy->slot) ? cells->parameter[WEIGHT_IH].format : NULL;
    const struct matrix gathered =
        matrix_of(calloc(rows, columns * format_bytes(format)), rows, columns, format);
    if (!gathered.data)
        return dnnl_out_of_memory;
    for (size_t i = 0; i < stack_cells(&copy->stack); i++)
        gather_cell(matrix_block(gathered, i, shape.gates), problem,
                    &cells[copy->stack.first_cell + i], copy->slot);
    const dnnl_status_t status = reorder_into(copy, device, problem, gathered.data);
    free(gathered.data);
    return status;
}

dnnl_status_t weights_update(struct weights *weights, struct device *device,
                             const struct rb_problem *problem, const struct cell_tensors *cells,
                             uint64_t version) {
    for (size_t cell = 0; cell < weights->cells; cell++) {
        for (struct converted *copy = weights->of_cell[cell]; copy; copy = copy->next) {
            if (!copy->claimed || copy->version == version)
                continue;
            copy->version = 0;
            TRY(convert(copy, device, problem, cells));
            copy->version = version;
        }
    }
    return dnnl_success;
}

size_t weights_bytes(const struct weights *weights) {
    size_t bytes = weights->cells * sizeof(struct converted *);
    for (size_t cell = 0; cell < weights->cells; cell++)
        for (const struct converted *copy = weights->of_cell[cell]; copy; copy = copy->next)
            bytes += copy->buffer.capacity;
    return bytes;
}
