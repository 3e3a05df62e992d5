/* Parses, prints and validates the words of --declare. */
#include "data/approximation.h"

#include <math.h>

#include "base/text.h"
#include "model/cells.h"

/* An activation that is further off is another function. */
#define MOST_ACTIVATION_ERROR 0.1F

static bool parse_number(const char *word, const char *prefix, float *number) {
    if (!g_str_has_prefix(word, prefix))
        return false;
    char *end = NULL;
    *number = (float)g_ascii_strtod(word + strlen(prefix), &end);
    return *end == '\0' && *number > 0;
}

static bool parse_word(const char *word, struct rb_approximation *declared) {
    if (g_str_equal(word, "dynamic_int8"))
        declared->dynamic_int8 = true;
    else if (g_str_equal(word, "fixed_point"))
        declared->fixed_point = true;
    else
        return parse_number(word, "activation_error=", &declared->activation_error) ||
               parse_number(word, "cell_limit=", &declared->cell_limit);
    return true;
}

bool rb_approximation_parse(const char *text, struct rb_approximation *declared) {
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word != NULL; word++)
        if (!parse_word(g_strstrip(*word), declared))
            return false;
    return words[0] != NULL;
}

const char *rb_approximation_text(struct rb_approximation declared, const char *separator) {
    const char *const words[] = {
        declared.activation_error > 0
            ? rb_intern_printf("activation_error=%g", declared.activation_error)
            : NULL,
        declared.cell_limit > 0 ? rb_intern_printf("cell_limit=%g", declared.cell_limit) : NULL,
        declared.dynamic_int8 ? "dynamic_int8" : NULL,
        declared.fixed_point ? "fixed_point" : NULL,
    };
    const char *text = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i] != NULL)
            text = rb_joined(text, separator, words[i]);
    return text;
}

const char *rb_approximation_conflict(struct rb_approximation declared, uint64_t features) {
    if (!(declared.activation_error >= 0 && declared.activation_error <= MOST_ACTIVATION_ERROR))
        return rb_intern_printf("activation_error is %g, and must be from 0 to %g",
                                declared.activation_error, MOST_ACTIVATION_ERROR);
    if (!(declared.cell_limit >= 0 && isfinite(declared.cell_limit)))
        return rb_intern_printf("cell_limit is %g, and must be finite and not negative",
                                declared.cell_limit);
    if (declared.fixed_point && declared.cell_limit == 0 && (features & RB_FEATURE_LSTM))
        return "fixed_point needs a cell_limit, which gives the step of the cell state";
    return NULL;
}

struct rb_approximation rb_approximation_on(struct rb_approximation declared,
                                            const struct rb_problem *problem) {
    if (!rb_approximates(declared))
        return declared;
    const rb_graph graph = rb_cell_graph(problem);
    if (rb_graph_count(&graph, RB_NODE_SIGMOID) + rb_graph_count(&graph, RB_NODE_TANH) == 0 &&
        !declared.fixed_point)
        declared.activation_error = 0;
    if (graph.state_count <= RB_STATE_C)
        declared.cell_limit = 0;
    declared.dynamic_int8 &= problem->dtype != RB_I8;
    return declared;
}

double rb_cell_step(struct rb_approximation declared) {
    if (!declared.fixed_point || declared.cell_limit == 0)
        return 0;
    return exp2(ceil(log2((double)declared.cell_limit))) / (INT16_MAX + 1);
}

const char *rb_bars_gradients(struct rb_approximation declared) {
    if (declared.dynamic_int8)
        return "dynamic_int8";
    return declared.fixed_point ? "fixed_point" : NULL;
}
