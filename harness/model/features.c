/* Which plugin feature each part of a case calls for. */
#include "model/case.h"
#include "model/cells.h"
#include "model/keys.h"
#include "model/layouts.h"

static const struct feature {
    uint64_t bit;
    enum rb_key_index key;
    uint64_t value; /* For a size or a bound, the most that needs no feature. */
} table[] = {
    {RB_FEATURE_LAYERS, RB_KEY_LAYERS, 1},
    {RB_FEATURE_REV, RB_KEY_DIR, RB_REV},
    {RB_FEATURE_BI, RB_KEY_DIR, RB_BI},
    {RB_FEATURE_BI_SUM, RB_KEY_DIR, RB_BI_SUM},
    {RB_FEATURE_PROJ, RB_KEY_PROJ, 0},
    {RB_FEATURE_PEEPHOLE, RB_KEY_PEEPHOLE, true},
    {RB_FEATURE_ACTIVATION_RELU, RB_KEY_ACTIVATION, RB_RELU},
    {RB_FEATURE_HARD_SIGMOID, RB_KEY_GATE_ACTIVATION, RB_HARD_SIGMOID},
    {RB_FEATURE_HARD_SIGMOID_6, RB_KEY_GATE_ACTIVATION, RB_HARD_SIGMOID_6},
    {RB_FEATURE_CLIP, RB_KEY_CLIP, 0},
    {RB_FEATURE_CELL_CLIP, RB_KEY_CELL_CLIP, 0},
    {RB_FEATURE_TRAIN, RB_KEY_PASS, RB_TRAIN},
    {RB_FEATURE_NO_BIAS, RB_KEY_BIAS, false},
    {RB_FEATURE_NO_STATE, RB_KEY_STATE, false},
    {RB_FEATURE_NO_FINAL, RB_KEY_FINAL, false},
    {RB_FEATURE_ADD, RB_KEY_REQ, RB_ADD},
    {RB_FEATURE_INPLACE, RB_KEY_REQ, RB_INPLACE},
    {RB_FEATURE_LENGTHS, RB_KEY_LENGTHS, true},
    {RB_FEATURE_F32, RB_KEY_DTYPE, RB_F32},
    {RB_FEATURE_BF16, RB_KEY_DTYPE, RB_BF16},
    {RB_FEATURE_F16, RB_KEY_DTYPE, RB_F16},
    {RB_FEATURE_INT8, RB_KEY_DTYPE, RB_I8},
    {RB_FEATURE_FULL_WEIGHTS, RB_KEY_WEIGHT_BITS, true},
};

/* No case needs these features. They let the checks try more. */
static const struct {
    uint64_t bit;
    const char *name;
} promises[] = {{RB_FEATURE_NONFINITE, "nonfinite"},
                {RB_FEATURE_CONCURRENT, "concurrent"},
                {RB_FEATURE_MATH_BF16, "math=bf16"},
                {RB_FEATURE_MATH_F16, "math=f16"},
                {RB_FEATURE_MATH_TF32, "math=tf32"}};

static size_t feature_count(void) {
    return rb_mode_count() + G_N_ELEMENTS(table) + rb_layout_count() - RB_NTC;
}

/* The modes, then the table, then the layouts from the first that needs a feature. */
static struct feature feature_at(size_t index) {
    if (index < rb_mode_count())
        return (struct feature){rb_cell_kind((enum rb_mode)index)->feature, RB_KEY_MODE, index};
    index -= rb_mode_count();
    if (index < G_N_ELEMENTS(table))
        return table[index];
    const enum rb_layout layout = (enum rb_layout)(RB_NTC + index - G_N_ELEMENTS(table));
    return (struct feature){rb_layout_kind(layout)->feature, RB_KEY_LAYOUT, layout};
}

static bool is_amount(const struct rb_key *key) {
    return key->type == RB_TYPE_SIZE || key->type == RB_TYPE_BOUND;
}

uint64_t rb_case_features(void) {
    uint64_t features = 0;
    for (size_t i = 0; i < feature_count(); i++)
        features |= feature_at(i).bit;
    return features;
}

uint64_t rb_features_needed(const struct rb_problem *problem) {
    const struct rb_case c = {.problem = *problem};
    uint64_t needed = 0;
    for (size_t i = 0; i < feature_count(); i++) {
        const struct feature f = feature_at(i);
        const struct rb_key *key = rb_key_at(f.key);
        const uint64_t value = rb_key_get(key, &c).number;
        if (is_amount(key) ? value > f.value : value == f.value)
            needed |= f.bit;
    }
    return needed;
}

char *rb_features_text(uint64_t features) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < feature_count(); i++) {
        const struct feature f = feature_at(i);
        if ((features & f.bit) == 0)
            continue;
        const struct rb_key *key = rb_key_at(f.key);
        g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", rb_key_name(key).text);
        if (is_amount(key))
            g_string_append_printf(text, ">%" G_GUINT64_FORMAT, f.value);
        else
            g_string_append_printf(text, "=%s", rb_choice_name(key, f.value).text);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(promises); i++)
        if (features & promises[i].bit)
            g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", promises[i].name);
    return g_string_free(text, FALSE);
}
