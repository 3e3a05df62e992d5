/* The table of columns, such as reset_after, that change the value of another column's key. */
#include "input/modifiers.h"

#include "base/error.h"
#include "base/suggest.h"

#define ACTIVATION_NAMES "nonlinearity activation activations"
#define PLAIN_RNN_NAMES "rnn simple_rnn vanilla vanilla_rnn"
#define RESET_NAMES "linear_before_reset reset_after"

/* Cells that spell `keeps` leave the value `from` alone, and those that spell `changes` make it
 * `to`. */
static const struct modifier {
    const char *names;
    enum rb_key_index key;
    uint64_t from, to;
    const char *keeps, *changes;
} modifiers[] = {
    {RESET_NAMES, RB_KEY_MODE, RB_GRU, RB_GRU_CLASSIC, RB_YES_SPELLINGS, RB_NO_SPELLINGS},
    {RESET_NAMES, RB_KEY_MODE, RB_AUGRU, RB_AUGRU_CLASSIC, RB_YES_SPELLINGS, RB_NO_SPELLINGS},
    {"go_backwards reverse", RB_KEY_DIR, RB_FWD, RB_REV, RB_NO_SPELLINGS, RB_YES_SPELLINGS},
    {"merge_mode", RB_KEY_DIR, RB_BI, RB_BI_SUM, "concat", "sum"},
};

bool rb_is_modifier(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++)
        if (rb_spells(modifiers[i].names, name))
            return true;
    return rb_spells(ACTIVATION_NAMES, name);
}

bool rb_completes_mode(const char *name, const char *mode) {
    return rb_spells(ACTIVATION_NAMES, name) && rb_spells(PLAIN_RNN_NAMES, mode);
}

static bool apply(const struct modifier *modifier, GArray *values, const char *cell,
                  bool *applies) {
    for (size_t i = 0; i < values->len; i++) {
        struct rb_value *value = &g_array_index(values, struct rb_value, i);
        if (value->number != modifier->from)
            continue;
        *applies = true;
        if (rb_spells(modifier->changes, cell))
            value->number = modifier->to;
        else if (!rb_spells(modifier->keeps, cell))
            return false;
    }
    return true;
}

bool rb_modify(rb_sweep *sweep, const char *name, const char *cell, bool *applies, GError **error) {
    *applies = false;
    for (size_t i = 0; i < G_N_ELEMENTS(modifiers); i++) {
        const struct modifier *modifier = &modifiers[i];
        const struct rb_key *key = rb_key_at(modifier->key);
        if (!rb_spells(modifier->names, name))
            continue;
        if (sweep->values[key->index] == NULL &&
            !rb_sweep_set(sweep, key, rb_choice_name(key, key->preset).text, error))
            return false;
        if (!apply(modifier, sweep->values[key->index], cell, applies))
            return rb_bad_input(error, "%s cannot be '%s': no %s does that", name,
                                rb_excerpt(cell).text, rb_key_name(key).text);
    }
    return true;
}
