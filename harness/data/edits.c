/* The scalings and the patterns of zeros that checks apply to drawn tensors. */
#include "data/edits.h"

#include "base/rng.h"

rb_role_set rb_roles_of_kind(enum rb_kind kind) {
    rb_role_set roles = 0;
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++)
        if (rb_role_facts(role).kind == kind && rb_role_facts(role).axes != RB_AXES_ROWS &&
            !rb_is_quantization(role))
            roles |= RB_ROLE_BIT(role);
    return roles;
}

rb_role_set rb_weight_roles(void) {
    return rb_roles_of_kind(RB_KIND_PARAMETER) &
           ~(RB_ROLE_BIT(RB_BIAS_IH) | RB_ROLE_BIT(RB_BIAS_HH));
}

/* A tensor's kept values as a matrix. With a batch axis, a group is one step or state. */
struct grid {
    float *values;
    size_t rows, columns, rows_per_group;
};

static struct grid grid_of(const rb_dataset *data, size_t index) {
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    if (slot->axes == RB_AXES_FLAT)
        return (struct grid){data->inputs[index], slot->dims[0], slot->dims[1], 1};
    const struct rb_extent extent = rb_dataset_extent(data, index);
    return (struct grid){data->inputs[index], extent.outer * extent.rows, extent.width,
                         extent.rows};
}

/* The hash is the same for every tensor, so that a unit loses its row in all of its matrices. */
static size_t hash_below(uint64_t seed, uint64_t place, size_t count) {
    struct rb_rng rng = rb_rng_new(seed, place);
    return rb_rng_below(&rng, count);
}

/* 1 where the edit multiplies, -1 where it divides, else 0. */
static int sign_of_scaling(struct rb_edit edit, const struct rb_slot *slot) {
    const enum rb_role role = slot->role;
    switch (edit.kind) {
    case RB_SCALE_INPUT:
    case RB_SCALE_CHANNELS:
        if (role == RB_WEIGHT_IH && slot->layer == 0)
            return -1;
        return role == RB_X ? 1 : 0;
    case RB_SCALE_STATE:
        if (role == RB_WEIGHT_HH)
            return -1;
        return role == RB_H0 ? 1 : 0;
    case RB_SCALE_PROJECTION:
        if (role == RB_WEIGHT_HH || (role == RB_WEIGHT_IH && slot->layer > 0) || role == RB_DY ||
            role == RB_DHN)
            return -1;
        return role == RB_WEIGHT_HR || role == RB_H0 ? 1 : 0;
    default:
        /* The attention cannot leave its range. */
        return (edit.roles & RB_ROLE_BIT(role)) && (role != RB_ATTENTION || edit.exponent < 0);
    }
}

static void scale(struct grid grid, struct rb_edit edit, int sign, uint64_t seed) {
    g_autofree float *factors = g_new(float, grid.columns);
    for (size_t column = 0; column < grid.columns; column++) {
        int exponent = edit.exponent;
        if (edit.kind == RB_SCALE_CHANNELS)
            exponent = edit.exponent * ((int)hash_below(seed, column, 5) - 2) / 2;
        factors[column] = ldexpf(1, sign * exponent);
    }
    for (size_t row = 0; row < grid.rows; row++)
        for (size_t column = 0; column < grid.columns; column++)
            grid.values[row * grid.columns + column] *= factors[column];
}

/* The largest power of two of which `blocks` fit in `size`. It holds whole blocks of every smaller
 * power. */
static size_t block_size(size_t size, size_t blocks) {
    return size < blocks ? 1 : (size_t)1 << (g_bit_storage(size / blocks) - 1);
}

/* Prunes one line in five, and one long aligned run of lines. */
static bool is_pruned_line(size_t line, size_t lines, uint64_t seed) {
    return lines > 1 && (hash_below(seed, line, 5) == 0 || line / block_size(lines, 4) == 1);
}

/* An element is zeroed if its row's mark or its column's is ZERO, or both are alike otherwise. */
enum mark { KEEP, ZERO, EVEN_BLOCK, ODD_BLOCK };

static enum mark block_mark(size_t line, size_t lines, size_t period) {
    const size_t block = line / block_size(lines, 2 * period - 2) % period;
    if (block > 1)
        return KEEP;
    return block == 0 ? EVEN_BLOCK : ODD_BLOCK;
}

static enum mark row_mark(struct grid grid, enum rb_edit_kind kind, size_t row, uint64_t seed) {
    switch (kind) {
    case RB_ZERO_ALL:
        return ZERO;
    case RB_ZERO_ROWS:
        return is_pruned_line(row, grid.rows, seed) ? ZERO : KEEP;
    case RB_ZERO_BLOCKS:
        return block_mark(row, grid.rows, 3);
    case RB_ZERO_EARLY:
        return row + grid.rows_per_group < grid.rows ? ZERO : KEEP;
    case RB_ZERO_LATE:
        return row >= grid.rows_per_group ? ZERO : KEEP;
    default:
        return KEEP;
    }
}

static enum mark column_mark(struct grid grid, enum rb_edit_kind kind, size_t column,
                             uint64_t seed) {
    if (kind == RB_ZERO_COLUMNS)
        return is_pruned_line(column, grid.columns, ~seed) ? ZERO : KEEP;
    return kind == RB_ZERO_BLOCKS ? block_mark(column, grid.columns, 2) : KEEP;
}

/* Zeroes by multiplying, so that zeros come with both signs. */
static void zero_marked(struct grid grid, enum rb_edit_kind kind, uint64_t seed) {
    g_autofree enum mark *columns = g_new(enum mark, grid.columns);
    for (size_t column = 0; column < grid.columns; column++)
        columns[column] = column_mark(grid, kind, column, seed);
    for (size_t row = 0; row < grid.rows; row++) {
        const enum mark mark = row_mark(grid, kind, row, seed);
        float *values = grid.values + row * grid.columns;
        for (size_t column = 0; column < grid.columns; column++) {
            const enum mark other = columns[column];
            values[column] *=
                mark == ZERO || other == ZERO || (mark == other && mark != KEEP) ? 0 : 1;
        }
    }
}

static void zero_most(struct grid grid, struct rb_rng rng) {
    for (size_t at = 0; at < grid.rows * grid.columns; at++)
        if (rb_rng_below(&rng, 16) != 0)
            grid.values[at] = 0;
}

static void repeat_first_third(struct grid grid, float first_factor, float repeat_factor) {
    const size_t third = grid.columns / 3;
    for (size_t row = 0; row < grid.rows; row++) {
        float *values = grid.values + row * grid.columns;
        for (size_t column = 0; column < third; column++) {
            values[third + column] = values[column] * repeat_factor;
            values[column] *= first_factor;
        }
    }
}

/* The signs that were drawn say where the zeros go. A row of weights keeps about 8, so that no
 * gate saturates, and more often its last two, where tails are. */
static void make_lossless(struct grid grid, enum rb_role role, struct rb_rng rng) {
    const bool of_weights = role == RB_WEIGHT_IH || role == RB_WEIGHT_HH;
    if (!of_weights && role != RB_X && role != RB_H0)
        return;
    const float level = !of_weights ? 1 : role == RB_WEIGHT_IH ? 0.25F : -0.25F;
    for (size_t at = 0; at < grid.rows * grid.columns; at++) {
        const bool kept = !of_weights || at % grid.columns + 2 >= grid.columns ||
                          rb_rng_below(&rng, grid.columns) < 16;
        grid.values[at] = kept && grid.values[at] > 0 ? level : 0;
    }
}

void rb_edit_tensor(const rb_dataset *data, size_t slot, struct rb_edit edit, uint64_t seed) {
    const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
    if (edit.kind == RB_EDIT_NOTHING)
        return;
    if (edit.kind <= RB_SCALE_ROLES) {
        const int sign = sign_of_scaling(edit, tensor);
        if (sign != 0)
            scale(grid_of(data, slot), edit, sign, seed);
    } else if (edit.kind == RB_MAKE_LOSSLESS) {
        make_lossless(grid_of(data, slot), tensor->role, rb_rng_new(seed, slot));
        if (edit.roles & RB_ROLE_BIT(tensor->role))
            zero_marked(grid_of(data, slot), RB_ZERO_ALL, seed);
    } else if (edit.kind == RB_CANCEL_INPUTS) {
        const float factor = ldexpf(1, edit.exponent);
        if (tensor->role == RB_X)
            repeat_first_third(grid_of(data, slot), factor, factor);
        if (tensor->role == RB_WEIGHT_IH && tensor->layer == 0)
            repeat_first_third(grid_of(data, slot), 1, -1);
    } else if (edit.roles & RB_ROLE_BIT(tensor->role)) {
        if (edit.kind == RB_ZERO_MOST)
            zero_most(grid_of(data, slot), rb_rng_new(seed, slot));
        else
            zero_marked(grid_of(data, slot), edit.kind, seed);
    }
}
