/* Opens a case that the plugin takes, lets a check overwrite its tensors, and calls forward. */
#include "check/crafted.h"

#include "base/rng.h"
#include "oracle/generate.h"

void rb_crafted_clear(rb_crafted *crafted) {
    g_clear_pointer(&crafted->data, rb_dataset_free);
}

static bool load(const rb_crafted *crafted, bool *declined) {
    struct rb_trial *trial = crafted->trial;
    rb_arena *arena = trial->session->arena;
    trial->loaded = NULL; /* There are no right answers to dump. */
    if (!rb_arena_arrange(arena, &crafted->data->c.problem, (struct rb_arrangement){0},
                          &trial->failure))
        return false;
    /* Any parameter may have been changed, and the digest says whether to load them. */
    static gint calls;
    crafted->data->weights_digest =
        rb_rng_new(crafted->data->weights_digest, (uint64_t)g_atomic_int_add(&calls, 1)).state;
    rb_arena_load(arena, crafted->data,
                  trial->failed & rb_check_bit(RB_OUTPUTS) ? RB_FILL_ZERO : RB_FILL_NAN);
    return rb_trial_prepare(trial, declined);
}

bool rb_crafted_open(rb_crafted *crafted, const struct rb_case *cases, size_t count) {
    const struct rb_recipe recipe = {
        .seed = crafted->trial->settings.seed, .exhaustive = true, .inputs_only = true};
    for (size_t i = 0; i < count; i++) {
        if (!rb_trial_claims(crafted->trial, &cases[i]))
            continue;
        bool declined = false;
        crafted->data = rb_dataset_generate(&cases[i], &recipe);
        if (!load(crafted, &declined))
            return false;
        if (!declined)
            return true;
        rb_crafted_clear(crafted);
    }
    return true;
}

static struct rb_crafted_tensor tensor_in(const rb_dataset *data, size_t index) {
    const struct rb_slot *slot = rb_slot_at(data->slots, index);
    return (struct rb_crafted_tensor){data->inputs[index], rb_dataset_count(data, index),
                                      slot->dims[slot->rank - 1]};
}

struct rb_crafted_tensor rb_crafted_input(const rb_crafted *crafted, enum rb_role role,
                                          size_t cell) {
    const rb_dataset *data = crafted->data;
    const size_t directions = rb_directions(&data->c.problem);
    const size_t index = rb_slot_find(data->slots, role, cell / directions, cell % directions);
    return index < data->slots->len ? tensor_in(data, index) : (struct rb_crafted_tensor){0};
}

void rb_crafted_fill(const rb_crafted *crafted, enum rb_role role, float value) {
    const rb_dataset *data = crafted->data;
    for (size_t index = 0; index < data->slots->len; index++) {
        if (rb_slot_at(data->slots, index)->role != role)
            continue;
        const struct rb_crafted_tensor tensor = tensor_in(data, index);
        for (size_t at = 0; at < tensor.count; at++)
            tensor.values[at] = value;
    }
}

bool rb_crafted_call(const rb_crafted *crafted) {
    bool declined = false;
    return load(crafted, &declined) && rb_trial_call(crafted->trial, RB_KIND_OUTPUT);
}

GBytes *rb_crafted_output(const rb_crafted *crafted, enum rb_role role) {
    const rb_arena *arena = crafted->trial->session->arena;
    const struct rb_tensor tensor = rb_arena_tensor(arena, rb_slot_find(arena->slots, role, 0, 0));
    g_autoptr(GBytes) values = rb_decode(&tensor, crafted->data);
    return g_bytes_new(g_bytes_get_data(values, NULL), g_bytes_get_size(values));
}
