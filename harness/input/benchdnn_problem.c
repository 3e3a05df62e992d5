/* Parses benchdnn's option values and problem descriptors, and maps them to a case. */
#include "input/benchdnn_problem.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "model/limits.h"
#include "model/values.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define INVALID "benchdnn skips them too: "

enum alg { VANILLA_RNN, VANILLA_LSTM, VANILLA_GRU, LBR_GRU, VANILLA_AUGRU, LBR_AUGRU };
enum activation { RELU, TANH, LOGISTIC, UNDEF };
enum prop { FWD_I, FWD_D, BWD_DW };
enum scaling { COMMON, PER_OC, NONE };

const char *const rb_benchdnn_option_names[RB_OPTION_COUNT] = {
    [RB_OPTION_CFG] = "--cfg",
    [RB_OPTION_FPMATH] = "--attr-fpmath",
    [RB_OPTION_SCALING] = "--scaling",
    [RB_OPTION_SCALING_PROJ] = "--scaling-proj",
    [RB_OPTION_SKIP_NONLINEAR] = "--skip-nonlinear",
    [RB_OPTION_ALG] = "--alg",
    [RB_OPTION_ACTIVATION] = "--activation",
    [RB_OPTION_DIRECTION] = "--direction",
    [RB_OPTION_PROJECTION] = "--with-projection",
    [RB_OPTION_PEEPHOLE] = "--with-peephole",
    [RB_OPTION_L] = "--l",
    [RB_OPTION_T] = "--t",
    [RB_OPTION_MB] = "--mb",
    [RB_OPTION_PROP] = "--prop",
};

/* The spellings of a boolean. Those at odd indices mean true. */
static const char *const truths[] = {"false", "true", "0", "1", NULL};
static const char *const scalings[] = {"common", "per_oc", "none", NULL};
const char *const rb_benchdnn_fpmaths[] = {"strict", "tf32", "f16", "bf16", "any", NULL};

static const char *const *const choices[RB_OPTION_COUNT] = {
    [RB_OPTION_FPMATH] = rb_benchdnn_fpmaths,
    [RB_OPTION_SCALING] = scalings,
    [RB_OPTION_SCALING_PROJ] = scalings,
    [RB_OPTION_SKIP_NONLINEAR] = truths,
    [RB_OPTION_ALG] = WORDS("VANILLA_RNN", "VANILLA_LSTM", "VANILLA_GRU", "LBR_GRU",
                            "VANILLA_AUGRU", "LBR_AUGRU"),
    [RB_OPTION_ACTIVATION] = WORDS("RELU", "TANH", "LOGISTIC", "UNDEF"),
    [RB_OPTION_DIRECTION] = WORDS("left2right", "right2left", "concat", "sum"), /* rb_direction */
    [RB_OPTION_PROJECTION] = truths,
    [RB_OPTION_PEEPHOLE] = truths,
    [RB_OPTION_PROP] = WORDS("FWD_I", "FWD_D", "BWD_DW"),
};

static bool refuse(enum rb_benchdnn_option option, const char *text, const char *const *words,
                   GError **error) {
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    return rb_bad_input(error, "%s cannot be '%s'%s It takes %s", rb_benchdnn_option_names[option],
                        rb_excerpt(text).text, rb_suggest(text, words).text, list);
}

/* A --cfg is a run of type names. The input's is the first that is not f32. */
static bool parse_cfg(const char *text, uint32_t *value, GError **error) {
    const char *const *names = WORDS("f32", "bf32", "tf32", "bf16", "f16", "u8", "s8");
    const enum rb_dtype types[] = {RB_F32, RB_F32, RB_F32, RB_BF16, RB_F16, RB_I8, RB_I8};
    const char *rest = text;
    *value = RB_F32;
    do {
        size_t i = 0;
        while (i < G_N_ELEMENTS(types) && !g_str_has_prefix(rest, names[i]))
            i++;
        if (i == G_N_ELEMENTS(types))
            return refuse(RB_OPTION_CFG, text, names, error);
        if (*value == RB_F32)
            *value = types[i];
        rest += strlen(names[i]);
    } while (*rest != '\0');
    return true;
}

static bool parse_choice(enum rb_benchdnn_option option, const char *text, uint32_t *value,
                         GError **error) {
    for (uint32_t i = 0; choices[option][i] != NULL; i++) {
        if (g_ascii_strcasecmp(text, choices[option][i]) == 0) {
            *value = choices[option] == truths ? i % 2 : i;
            return true;
        }
    }
    return refuse(option, text, choices[option], error);
}

bool rb_benchdnn_value_parse(enum rb_benchdnn_option option, const char *text, uint32_t *value,
                             GError **error) {
    if (option == RB_OPTION_CFG)
        return parse_cfg(text, value, error);
    if (option == RB_OPTION_FPMATH) {
        /* What follows a colon concerns integers. */
        g_autofree char *mode = g_strndup(text, strcspn(text, ":"));
        return parse_choice(option, *mode != '\0' ? mode : "strict", value, error);
    }
    if (choices[option] == scalings && *text == '\0')
        text = "common";
    if (choices[option] != NULL)
        return parse_choice(option, text, value, error);
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, RB_MAX_SIZE, &number, NULL))
        return rb_bad_input(error, "%s cannot be '%s': it takes whole numbers up to %d",
                            rb_benchdnn_option_names[option], rb_excerpt(text).text, RB_MAX_SIZE);
    *value = (uint32_t)number;
    return true;
}

static bool take_pair(const char **cursor, struct rb_descriptor *d, GError **error) {
    const char *const *keys = WORDS("l", "t", "mb", "sic", "slc", "dhc", "dic", "dlc");
    size_t *const fields[] = {&d->l, &d->t, &d->mb, &d->sic, &d->slc, &d->dhc, &d->dic, &d->dlc};
    size_t i = 0;
    while (i < G_N_ELEMENTS(fields) && !g_str_has_prefix(*cursor, keys[i]))
        i++;
    if (i == G_N_ELEMENTS(fields)) {
        if (!g_ascii_isalpha(**cursor))
            return rb_bad_input(error, "unexpected '%s'", rb_excerpt(*cursor).text);
        g_autofree char *key = g_strndup(*cursor, strcspn(*cursor, "0123456789_"));
        g_autofree char *list = g_strjoinv(", ", (char **)keys);
        return rb_bad_input(error, "unknown key '%s'; the keys are %s and n", rb_excerpt(key).text,
                            list);
    }
    /* Without digits the value is 0, as in v2. */
    *cursor += strlen(keys[i]);
    for (*fields[i] = 0; g_ascii_isdigit(**cursor); ++*cursor) {
        *fields[i] = *fields[i] * 10 + (size_t)g_ascii_digit_value(**cursor);
        if (*fields[i] > RB_MAX_SIZE)
            return rb_bad_input(error, "%s is too large: the limit is %d", keys[i], RB_MAX_SIZE);
    }
    *cursor += **cursor == '_';
    return true;
}

static const char *unquoted_label(const char *name) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *name != '\0'; name++)
        if (*name != '"')
            g_string_append_c(text, *name);
    return rb_label_of(text->str);
}

bool rb_descriptor_parse(const char *word, struct rb_descriptor *descriptor, GError **error) {
    struct rb_descriptor d = {.l = 1, .t = 1, .mb = 2};
    const char *cursor = word;
    bool ok = true;
    while (ok && *cursor != '\0' && *cursor != 'n')
        ok = take_pair(&cursor, &d, error);
    if (ok && d.sic == 0)
        ok = rb_bad_input(error, "sic is required");
    if (ok && d.dlc != 0 && d.dhc != 0 && d.dic != 0)
        ok = rb_bad_input(error, "dlc is the old name of dic, and dic of dhc; give two at most");
    if (!ok) {
        g_prefix_error(error, "descriptor '%s': ", rb_excerpt(word).text);
        return false;
    }
    d.name = *cursor == 'n' ? unquoted_label(cursor + 1) : NULL;
    d.slc = d.slc != 0 ? d.slc : d.sic;
    if (d.dlc != 0 && d.dhc == 0) /* In such old descriptors, dic is the hidden size. */
        d.dhc = d.dic;
    d.dhc = d.dhc != 0 ? d.dhc : d.sic;
    d.dic = d.dic != 0 ? d.dic : d.dhc;
    *descriptor = d;
    return true;
}

static const char *why_invalid(const struct rb_descriptor *d, const uint32_t *values) {
    const enum alg alg = values[RB_OPTION_ALG];
    if (d->l == 0 || d->t == 0 || d->mb == 0)
        return "l, t or mb is 0";
    if (alg != VANILLA_LSTM && (values[RB_OPTION_PROJECTION] || values[RB_OPTION_PEEPHOLE]))
        return INVALID "projection or peephole without LSTM";
    if (values[RB_OPTION_CFG] == RB_I8 && values[RB_OPTION_PROP] != FWD_I)
        return INVALID "training in int8";
    if (d->dic != d->dhc && !values[RB_OPTION_PROJECTION])
        return INVALID "dic differs from dhc without projection";
    if (d->l > 1 && d->slc != d->dic)
        return INVALID "slc differs from dic over several layers";
    if (d->sic != d->dic && (d->t > 1 || alg >= VANILLA_GRU))
        return INVALID "sic differs from dic over several steps or in a GRU";
    return NULL;
}

static const char *why_no_equivalent(const struct rb_descriptor *d, const uint32_t *values) {
    if (values[RB_OPTION_SKIP_NONLINEAR])
        return "gates without their nonlinearity (--skip-nonlinear)";
    if (values[RB_OPTION_ALG] == VANILLA_RNN && values[RB_OPTION_ACTIVATION] >= LOGISTIC)
        return "VANILLA_RNN with the activation LOGISTIC or UNDEF";
    if (d->l > 1 && values[RB_OPTION_DIRECTION] >= RB_BI)
        return "independent bidirectional stacks (concat or sum with l > 1); here directions "
               "join after every layer";
    if (d->sic != d->dic)
        return "a state of another width than the output (sic differs from dic)";
    return d->l > RB_MAX_LAYERS ? "more layers than the limit" : NULL;
}

const char *rb_benchdnn_case(struct rb_descriptor descriptor, const uint32_t *values,
                             struct rb_case *c) {
    struct rb_descriptor *d = &descriptor;
    d->l = values[RB_OPTION_L] != 0 ? values[RB_OPTION_L] : d->l;
    d->t = values[RB_OPTION_T] != 0 ? values[RB_OPTION_T] : d->t;
    d->mb = values[RB_OPTION_MB] != 0 ? values[RB_OPTION_MB] : d->mb;
    /* Of concatenated directions, benchdnn's dlc counts one and a verbose log's both. */
    const bool counts_both = values[RB_OPTION_DIRECTION] == RB_BI && d->dlc == 2 * d->dhc;
    if (d->dlc != 0 && !counts_both)
        d->dic = d->dlc;
    const char *reason = why_invalid(d, values);
    if (reason != NULL || (reason = why_no_equivalent(d, values)) != NULL)
        return reason;

    const enum rb_mode modes[] = {
        [VANILLA_RNN] = values[RB_OPTION_ACTIVATION] == RELU ? RB_RNN_RELU : RB_RNN_TANH,
        [VANILLA_LSTM] = RB_LSTM,
        [VANILLA_GRU] = RB_GRU_CLASSIC,
        [LBR_GRU] = RB_GRU,
        [VANILLA_AUGRU] = RB_AUGRU_CLASSIC,
        [LBR_AUGRU] = RB_AUGRU,
    };
    *c = rb_case_defaults();
    c->name = d->name;
    struct rb_problem *p = &c->problem;
    p->mode = modes[values[RB_OPTION_ALG]];
    p->direction = values[RB_OPTION_DIRECTION];
    p->pass = values[RB_OPTION_PROP] == FWD_I ? RB_INFER : RB_TRAIN;
    p->peephole = values[RB_OPTION_PEEPHOLE];
    p->layers = d->l;
    p->input = d->slc;
    p->hidden = d->dhc;
    p->proj = values[RB_OPTION_PROJECTION] ? d->dic : 0;
    p->seq = d->t;
    p->batch = d->mb;
    p->dtype = values[RB_OPTION_CFG];
    p->common_scale = p->dtype == RB_I8 && values[RB_OPTION_SCALING] != PER_OC;
    p->common_proj_scale =
        p->dtype == RB_I8 && p->proj != 0 && values[RB_OPTION_SCALING_PROJ] != PER_OC;
    return NULL;
}
