/* Which plugin feature each part of a case calls for. */
#include "model/keys.h"

static const struct feature {
    uint64_t bit;
    enum rb_key_index key;
    uint64_t value; /* For a size, the most that needs no feature. */
} table[] = {
    {RB_FEATURE_RNN_TANH, RB_KEY_MODE, RB_RNN_TANH},
    {RB_FEATURE_RNN_RELU, RB_KEY_MODE, RB_RNN_RELU},
    {RB_FEATURE_LSTM, RB_KEY_MODE, RB_LSTM},
    {RB_FEATURE_GRU, RB_KEY_MODE, RB_GRU},
    {RB_FEATURE_GRU_CLASSIC, RB_KEY_MODE, RB_GRU_CLASSIC},
    {RB_FEATURE_LAYERS, RB_KEY_LAYERS, 1},
    {RB_FEATURE_REV, RB_KEY_DIR, RB_REV},
    {RB_FEATURE_BI, RB_KEY_DIR, RB_BI},
    {RB_FEATURE_BI_SUM, RB_KEY_DIR, RB_BI_SUM},
    {RB_FEATURE_PROJ, RB_KEY_PROJ, 0},
    {RB_FEATURE_PEEPHOLE, RB_KEY_PEEPHOLE, true},
    {RB_FEATURE_TRAIN, RB_KEY_PASS, RB_TRAIN},
    {RB_FEATURE_NO_BIAS, RB_KEY_BIAS, false},
    {RB_FEATURE_NO_STATE, RB_KEY_STATE, false},
    {RB_FEATURE_NO_FINAL, RB_KEY_FINAL, false},
    {RB_FEATURE_ADD, RB_KEY_REQ, RB_ADD},
    {RB_FEATURE_INPLACE, RB_KEY_REQ, RB_INPLACE},
    {RB_FEATURE_LENGTHS, RB_KEY_LENGTHS, true},
};

uint64_t rb_features_needed(const struct rb_problem *problem) {
    const struct rb_case c = {.problem = *problem};
    uint64_t needed = 0;
    for (const struct feature *f = table; f < table + G_N_ELEMENTS(table); f++) {
        const struct rb_key *key = rb_key_at(f->key);
        const uint64_t value = rb_key_get(key, &c).number;
        if (key->type == RB_TYPE_SIZE ? value > f->value : value == f->value)
            needed |= f->bit;
    }
    return needed;
}

char *rb_features_text(uint64_t features) {
    GString *text = g_string_new(NULL);
    for (const struct feature *f = table; f < table + G_N_ELEMENTS(table); f++) {
        if ((features & f->bit) == 0)
            continue;
        const struct rb_key *key = rb_key_at(f->key);
        g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", rb_key_name(key).text);
        if (key->type == RB_TYPE_SIZE)
            g_string_append_printf(text, ">%" G_GUINT64_FORMAT, f->value);
        else
            g_string_append_printf(text, "=%s", rb_choice_name(key, f->value).text);
    }
    return g_string_free(text, FALSE);
}
