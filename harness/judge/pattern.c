/* Finds the largest error at each step, row, unit, layer and direction, and reads a pattern off. */
#include "judge/pattern.h"

#include "judge/conditioning.h"

/* Errors that are near their limit cross it here and there by chance. So "only in" needs the rest
 * to be this many times smaller, and more so where the rest is little. */
#define CONTRAST 10
#define CONTRAST_TO_LITTLE 100
/* The limits of a kernel that rounds differ by element, and only the worst one's is known here. */
#define ROUNDING_MARGIN 4
enum { NARROWEST_VECTOR = 4, WIDEST_VECTOR = 16 };

/* The largest error, over its limit, at each index of an axis. */
struct profile {
    double *shares;
    size_t count;
};

struct profiles {
    struct profile roles, rows, layers, directions;
    /* Of y, by the order of walking. The units are those of the first wrong step, since the next
     * step spreads an error over all. */
    struct profile steps, units;
    struct profile state_units;
    size_t first_nth, first_step;
};

static struct profile new_profile(GPtrArray *held, size_t count) {
    const struct profile profile = {g_new0(double, count), count};
    g_ptr_array_add(held, profile.shares);
    return profile;
}

static void note(struct profile profile, size_t index, double share) {
    profile.shares[index] = fmax(profile.shares[index], share);
}

static double share_at(const struct rb_wrong_outputs *outputs, size_t slot, size_t outer,
                       size_t row, size_t unit) {
    const rb_dataset *data = outputs->data;
    const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
    if (outputs->tolerances.empty_rows_zero && tensor->axes == RB_AXES_STATES &&
        rb_row_length(data, row) == 0)
        return 0;
    double limit = rb_plain_limit(rb_dataset_part(data, slot, outer),
                                  outputs->tolerances.of_role[tensor->role]);
    if (outputs->rounds || slot == outputs->worst.slot)
        limit = fmax(limit, (outputs->rounds ? ROUNDING_MARGIN : 1) * outputs->worst.limit);
    const size_t kept = rb_dataset_offset(data, rb_dataset_extent(data, slot), outer, row);
    const double right = rb_dataset_scale(data, slot, row) * data->expected[slot][kept + unit];
    const double error = fabs(rb_output_at(outputs, slot, outer, row, unit) - right);
    return isnan(error) ? INFINITY : error / limit;
}

static void note_y(struct profiles *all, const rb_dataset *data, size_t step, size_t row,
                   size_t unit, double share) {
    const struct rb_problem *p = &data->c.problem;
    const size_t width = rb_state_width(p), length = rb_row_length(data, row);
    if (step >= length)
        return;
    const bool reversed = p->direction == RB_REV || unit >= width;
    const size_t nth = reversed ? length - 1 - step : step;
    if (share > 1 && nth < all->first_nth) {
        all->first_nth = nth;
        all->first_step = step;
    }
    note(all->steps, nth, share);
    /* With more than one layer, each direction gets the errors of both. */
    if (p->direction == RB_BI && p->layers == 1)
        note(all->directions, reversed ? 1 : 0, share);
}

static void note_tensor(struct profiles *all, const struct rb_wrong_outputs *outputs, size_t slot) {
    const rb_dataset *data = outputs->data;
    const struct rb_slot *tensor = rb_slot_at(data->slots, slot);
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    const size_t directions = all->directions.count;
    const bool is_state = tensor->axes == RB_AXES_STATES;
    for (size_t vector = 0; vector < extent.outer * extent.batch; vector++) {
        const size_t outer = vector / extent.batch, row = vector % extent.batch;
        for (size_t unit = 0; unit < extent.width; unit++) {
            const double share = share_at(outputs, slot, outer, row, unit);
            note(all->roles, tensor->role, share);
            if (tensor->axes != RB_AXES_FLAT)
                note(all->rows, row, share);
            if (tensor->role == RB_Y)
                note_y(all, data, outer, row, unit, share);
            if (tensor->axes == RB_AXES_STEPS)
                continue;
            note(all->layers, is_state ? outer / directions : tensor->layer, share);
            note(all->directions, is_state ? outer % directions : tensor->direction, share);
            if (is_state && extent.width == all->state_units.count)
                note(all->state_units, unit, share);
        }
    }
}

static void note_first_units(struct profiles *all, const struct rb_wrong_outputs *outputs) {
    const rb_dataset *data = outputs->data;
    const struct rb_problem *p = &data->c.problem;
    const size_t y = rb_slot_find(data->slots, RB_Y, 0, 0), width = rb_state_width(p);
    for (size_t row = 0; row < p->batch; row++) {
        const size_t length = rb_row_length(data, row), nth = all->first_nth;
        for (size_t unit = 0; nth < length && unit < rb_output_width(p); unit++) {
            const bool reversed = p->direction == RB_REV || unit >= width;
            note(all->units, unit >= width ? unit - width : unit,
                 share_at(outputs, y, reversed ? length - 1 - nth : nth, row, unit));
        }
    }
}

struct range {
    size_t first, last;
};

/* Whether the errors keep to a range that is not the whole axis. */
static bool find_range(struct profile profile, struct range *range) {
    double inside = 0, outside = 0;
    *range = (struct range){SIZE_MAX, 0};
    for (size_t i = 0; i < profile.count; i++)
        if (profile.shares[i] > 1)
            *range = (struct range){MIN(range->first, i), i};
    for (size_t i = 0; i < profile.count; i++) {
        double *side = i >= range->first && i <= range->last ? &inside : &outside;
        *side = fmax(*side, profile.shares[i]);
    }
    const size_t length = range->last - range->first + 1;
    return inside > 1 && length < profile.count &&
           inside > (2 * length > profile.count ? CONTRAST_TO_LITTLE : CONTRAST) * outside;
}

static const char *range_words(struct profile profile, const char *noun) {
    struct range range;
    if (!find_range(profile, &range))
        return NULL;
    return range.first == range.last
               ? rb_intern_printf("only in %s %zu", noun, range.first)
               : rb_intern_printf("only in %ss %zu to %zu", noun, range.first, range.last);
}

static const char *unit_words(struct profile units) {
    struct range range;
    if (!find_range(units, &range))
        return NULL;
    const bool is_tail = range.first > 0 && range.first % NARROWEST_VECTOR == 0 &&
                         range.last + 1 == units.count && units.count % WIDEST_VECTOR != 0 &&
                         units.count - range.first < MIN(WIDEST_VECTOR, range.first & -range.first);
    return rb_joined(range_words(units, "unit"), " ", is_tail ? "(a vector tail)" : NULL);
}

static const char *role_words(struct profile roles, rb_role_set judged) {
    const char *names = NULL;
    double inside = 0, outside = 0;
    bool any_right = false;
    for (size_t role = 0; role < roles.count; role++) {
        if (!(judged & RB_ROLE_BIT(role)))
            continue;
        const bool wrong = roles.shares[role] > 1;
        if (wrong)
            names = rb_joined(names, ", ", rb_role_facts((enum rb_role)role).name);
        double *side = wrong ? &inside : &outside;
        *side = fmax(*side, roles.shares[role]);
        any_right |= !wrong;
    }
    return names != NULL && any_right && inside > CONTRAST * outside
               ? rb_intern_printf("only in %s", names)
               : NULL;
}

static const char *step_words(const struct profiles *all) {
    if (all->steps.count == 1)
        return unit_words(all->units);
    const char *start = all->first_nth == 0
                            ? "from the first step"
                            : rb_intern_printf("first at step %zu", all->first_step);
    return rb_joined(start, ", there ", unit_words(all->units));
}

const char *rb_error_pattern(const struct rb_wrong_outputs *outputs) {
    const rb_dataset *data = outputs->data;
    const struct rb_problem *p = &data->c.problem;
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    struct profiles all = {.roles = new_profile(held, RB_ROLE_COUNT),
                           .rows = new_profile(held, p->batch),
                           .layers = new_profile(held, p->layers),
                           .directions = new_profile(held, rb_directions(p)),
                           .steps = new_profile(held, p->seq),
                           .units = new_profile(held, rb_state_width(p)),
                           .state_units = new_profile(held, rb_state_width(p)),
                           .first_nth = SIZE_MAX};
    rb_role_set judged = 0;
    for (size_t slot = 0; slot < data->slots->len; slot++) {
        if (outputs->actual[slot] == NULL)
            continue;
        note_tensor(&all, outputs, slot);
        judged |= RB_ROLE_BIT(rb_slot_at(data->slots, slot)->role);
    }
    const bool y_is_wrong = all.first_nth != SIZE_MAX;
    if (y_is_wrong)
        note_first_units(&all, outputs);
    const char *const parts[] = {
        role_words(all.roles, judged),
        range_words(all.layers, "layer"),
        range_words(all.directions, "direction"),
        range_words(all.rows, "row"),
        y_is_wrong ? step_words(&all) : unit_words(all.state_units),
    };
    const char *words = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        words = rb_joined(words, "; ", parts[i]);
    return *words != '\0' ? words : NULL;
}
