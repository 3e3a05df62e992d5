/* A case's inputs and the right answers to them.
 *
 * Batch rows are independent, so a large batch repeats a few distinct rows and only those are kept
 * and computed: tensors with a batch axis have `rows` entries along it. */
#ifndef RB_DATA_DATASET_H
#define RB_DATA_DATASET_H

#include "data/precision.h"
#include "data/recipe.h"
#include "model/case.h"
#include "model/slots.h"

/* What is judged on one scale: a tensor or, for states, one layer and direction of it. */
struct rb_part {
    double rms;
    double noise, rms_noise; /* How far rounding alone has moved it in the noisy runs. */
    bool flat;               /* All zero or all saturated. */
};

/* Flushing subnormals to zero is no error. */
#define RB_NEGLIGIBLE 1e-30
/* The least value whose loss shows, and whose rounding does not. */
#define RB_FAINTEST (1e3 * RB_NEGLIGIBLE)

typedef struct rb_dataset {
    struct rb_case c;
    GArray *slots;
    size_t rows;
    size_t *row_of; /* [batch]: the distinct row that each row repeats. */
    /* [batch]: each repeat scales its incoming gradients, and so its outgoing ones, by its own
     * factor. Equal terms would all round the same way in a parameter's gradient, unlike any real
     * batch's. */
    float *gradient_scale;
    double *copies;   /* [rows]: the sum of those factors. */
    int32_t *lengths; /* [rows] */
    uint64_t tokens;
    uint64_t weights_digest;
    struct rb_recipe recipe;
    /* They are the recipe's first draw, and have not been nudged since. */
    bool parameters_as_drawn;
    bool parameters_borrowed; /* They belong to another data set. */

    /* By slot; NULL where they do not apply. */
    float **inputs;
    double **expected;
    struct rb_part **parts;

    rb_role_set from_file; /* The outputs whose expected values are a tensor file's. */
    /* The oracle's own values for forward's outputs among those. */
    double *replaced[RB_ROLE_COUNT];

    GHashTable *judged; /* What rb_judge_rounded has found for the outputs that it has seen. */
    const struct rb_precision *noise_precision; /* That of the noisy runs so far. */
    GPtrArray *limited; /* By slot: the outputs under that precision's cell limit, once needed. */
    int noisy_runs;
    bool overflows; /* The right answer is not finite in its type. */
} rb_dataset;

void rb_dataset_free(rb_dataset *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_dataset, rb_dataset_free)

/* One step or state of one batch row of an input, counted [outer][batch], or all of a parameter.
 * It may lie in `scratch`, which has room for it. */
const float *rb_dataset_vector(const rb_dataset *data, size_t slot, size_t vector, float *scratch);
/* All of a slot's vectors, one after the other. Free it. */
float *rb_dataset_input(const rb_dataset *data, size_t slot);
/* Writes the steps of every batch row. */
void rb_dataset_lengths(const rb_dataset *data, int32_t *lengths);

/* Whether an input or the right answer is too large for a kernel of `precision`, which may be
 * NULL. */
bool rb_dataset_overflows(const rb_dataset *data, const struct rb_precision *precision);

/* The oracle's values for an output of forward, whatever a file expects. */
static inline const double *rb_dataset_exact(const rb_dataset *data, size_t slot) {
    const double *replaced = data->replaced[rb_slot_at(data->slots, slot)->role];
    return replaced != NULL ? replaced : data->expected[slot];
}

/* The narrowest type that is known to hold its inputs and parameters. */
static inline enum rb_dtype rb_dataset_type(const rb_dataset *data) {
    return data->c.problem.dtype != RB_F32 ? data->c.problem.dtype : data->recipe.held_by;
}

/* Whether that parameter is among those that the recipe's `touch_ups` change. */
static inline bool rb_dataset_is_touched_up(const rb_dataset *data, size_t slot) {
    const uint32_t count = data->recipe.touch_ups;
    return count > 0 && slot + count >= rb_slot_find(data->slots, RB_X, 0, 0);
}

/* A slot's kept values as [outer][rows][width]. Without a batch axis, outer and rows are 1. */
struct rb_extent {
    size_t outer, rows, batch, width;
};

static inline struct rb_extent rb_dataset_extent(const rb_dataset *data, size_t index) {
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    if (slot->axes == RB_AXES_STEPS || slot->axes == RB_AXES_STATES)
        return (struct rb_extent){slot->dims[0], data->rows, slot->dims[1], slot->dims[2]};
    return (struct rb_extent){1, 1, 1, rb_slot_elements(slot)};
}

static inline size_t rb_dataset_count(const rb_dataset *data, size_t slot) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    return extent.outer * extent.rows * extent.width;
}

/* Where the kept values of one batch row start. */
static inline size_t rb_dataset_offset(const rb_dataset *data, struct rb_extent extent,
                                       size_t outer, size_t batch_row) {
    return (outer * extent.rows + data->row_of[batch_row]) * extent.width;
}

/* What the kept values are multiplied by for that batch row. */
static inline float rb_dataset_scale(const rb_dataset *data, size_t slot, size_t batch_row) {
    return rb_slot_at(data->slots, slot)->kind >= RB_KIND_BACKWARD_INPUT
               ? data->gradient_scale[batch_row]
               : 1;
}

static inline bool rb_dataset_is_padding(const rb_dataset *data, size_t slot, size_t outer,
                                         size_t row) {
    return rb_slot_at(data->slots, slot)->axes == RB_AXES_STEPS &&
           outer >= (size_t)data->lengths[row];
}

/* Whether that batch row of a tensor is or depends on the row that the recipe poisons. */
static inline bool rb_dataset_is_spoilt(const rb_dataset *data, size_t slot, size_t batch_row) {
    const struct rb_poison *poison = &data->recipe.poison;
    return poison->place == RB_POISON_ROW &&
           (poison->row == batch_row || rb_slot_at(data->slots, slot)->axes == RB_AXES_FLAT);
}

static inline struct rb_part *rb_dataset_part(const rb_dataset *data, size_t slot, size_t outer) {
    return &data->parts[slot][rb_slot_at(data->slots, slot)->axes == RB_AXES_STATES ? outer : 0];
}

#endif
