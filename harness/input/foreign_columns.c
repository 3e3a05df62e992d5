/* The table of column names, such as layer_norm, that describe unsupported networks. */
#include "input/foreign_columns.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"

#define NO_KEY RB_KEY_COUNT

/* The names are those of TFLite, ONNX, Keras, TensorFlow and MXNet. */
static const struct feature {
    const char *pattern; /* Matches the whole name, after any prefix such as use_. */
    /* The values that mean the usual network, beside no, 0 and none. NULL means every value but
     * yes, and is for names that a column of results could have too. */
    const char *usual;
    /* The key that does this under its own name, which the column's name does not prove. */
    enum rb_key_index key;
} features[] = {
    {"(layer|batch|group|rms)_?norm(ali[sz](ation|ed))?(_lstm)?", "", NO_KEY},
    {"cifg|input_forget|coupled?(_input_forget)?(_gates?)?", "", NO_KEY},
    {"(proj|projection)_(clip|bias)", "", NO_KEY},
    {"zoneout(_(prob|rate|cell|hidden|outputs|states))?", "", NO_KEY},
    {"(residual|skip|highway)_connections?", "", NO_KEY},
    {"ln|residual|highway", NULL, NO_KEY},
    {"diagonal_recurrent(_tensors)?", "", NO_KEY},
    {"activation_alpha", "0.2", NO_KEY},
    {"activation_beta", "0.5", NO_KEY},
    {"(fused|cell|candidate)_activation(_function)?|activation_(function|fn)|activations",
     "tanh sigmoid_tanh sigmoid_tanh_tanh", RB_KEY_ACTIVATION},
    {"inner_activation|(gate|recurrent)_activation(s|_function|_fn)", "sigmoid",
     RB_KEY_GATE_ACTIVATION},
    {"(lstm_)?(cell_)?state_clip(_min|_max)?|cell_clip_(min|max|value)|cell_clipping", "",
     RB_KEY_CELL_CLIP},
};

static const struct feature *find_feature(const char *name) {
    static GRegex *patterns[G_N_ELEMENTS(features)];
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
        if (g_once_init_enter(&patterns[i])) {
            g_autofree char *whole =
                g_strdup_printf("^((use|uses|has|is|with)_)?(%s)$", features[i].pattern);
            g_once_init_leave(&patterns[i], g_regex_new(whole, 0, 0, NULL));
        }
        if (g_regex_match(patterns[i], name, 0, NULL))
            return &features[i];
    }
    return NULL;
}

bool rb_is_foreign_column(const char *name) {
    return find_feature(name) != NULL;
}

static bool is_usual(const struct feature *feature, const char *cell) {
    if (feature->usual == NULL)
        return !rb_spells(RB_YES_SPELLINGS, cell);
    if (feature->key == RB_KEY_ACTIVATION && g_ascii_isdigit(*cell))
        return true; /* The cell is a count of activations, or their size. */
    g_autofree char *words = rb_column_name(cell);
    return rb_spells(RB_NO_SPELLINGS " " RB_NONE_SPELLINGS, cell) ||
           cell[strspn(cell, "0.,")] == '\0' || rb_spells(feature->usual, cell) ||
           (*words != '\0' && rb_spells(feature->usual, words));
}

bool rb_check_foreign_cell(const rb_sweep *sweep, const struct rb_column *column, const char *cell,
                           GError **error) {
    const struct feature *feature = find_feature(column->name);
    if (is_usual(feature, cell))
        return true;
    if (feature->key == NO_KEY)
        return rb_bad_input(error,
                            "column '%s' is '%s', which no case can express; remove the row, or "
                            "the column to run the plain cell",
                            rb_excerpt(column->header).text, rb_excerpt(cell).text);
    return !rb_some_mode_has(sweep, feature->key) ||
           rb_bad_input(error,
                        "column '%s' is '%s', which changes the cell; give that in a column named "
                        "'%s', or remove it",
                        rb_excerpt(column->header).text, rb_excerpt(cell).text,
                        rb_key_name(rb_key_at(feature->key)).text);
}
