/* Parses a line of ONEDNN_VERBOSE. Its fields differ from one version and setting to the next, and
 * the line that names them is seldom pasted, so each is recognised by its content. */
#include "input/benchdnn_verbose.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"

/* What a line says, and benchdnn's option for it. Of each option's rows, the last that fits wins.
 */
static const struct {
    const char *said;
    enum rb_benchdnn_option option;
    const char *value;
} meanings[] = {
    {",forward_inference,", RB_OPTION_PROP, "FWD_I"},
    {",forward_training,", RB_OPTION_PROP, "FWD_D"},
    {",backward,", RB_OPTION_PROP, "BWD_DW"},
    {"alg:vanilla_rnn", RB_OPTION_ALG, "VANILLA_RNN"},
    {"alg:vanilla_lstm", RB_OPTION_ALG, "VANILLA_LSTM"},
    {"alg:vanilla_gru", RB_OPTION_ALG, "VANILLA_GRU"},
    {"alg:lbr_gru", RB_OPTION_ALG, "LBR_GRU"},
    {"alg:gru_linear_before_reset", RB_OPTION_ALG, "LBR_GRU"},
    {"alg:vanilla_augru", RB_OPTION_ALG, "VANILLA_AUGRU"},
    {"alg:lbr_augru", RB_OPTION_ALG, "LBR_AUGRU"},
    {"unidirectional_left2right", RB_OPTION_DIRECTION, "left2right"},
    {"unidirectional_right2left", RB_OPTION_DIRECTION, "right2left"},
    {"bidirectional_concat", RB_OPTION_DIRECTION, "concat"},
    {"bidirectional_sum", RB_OPTION_DIRECTION, "sum"},
    {"alg:", RB_OPTION_ACTIVATION, "UNDEF"}, /* Before 1.2, no line names it. */
    {"activation:eltwise_relu", RB_OPTION_ACTIVATION, "RELU"},
    {"activation:eltwise_tanh", RB_OPTION_ACTIVATION, "TANH"},
    {"activation:eltwise_logistic", RB_OPTION_ACTIVATION, "LOGISTIC"},
    {"wei_peephole", RB_OPTION_PEEPHOLE, "true"},
    {"wei_proj", RB_OPTION_PROJECTION, "true"},
    {"attr-fpmath:bf16", RB_OPTION_FPMATH, "bf16"},
    {"attr-fpmath:f16", RB_OPTION_FPMATH, "f16"},
    {"attr-fpmath:tf32", RB_OPTION_FPMATH, "tf32"},
    {"attr-fpmath:any", RB_OPTION_FPMATH, "any"},
    {"alg:", RB_OPTION_SCALING, "per_oc"}, /* No line names these two. */
    {"alg:", RB_OPTION_SCALING_PROJ, "per_oc"},
};

/* What follows a tensor's name, such as "f32::blocked:abc:f0"; "" if the line has no such tensor.
 */
static char *tensor_in(const char *line, const char *name) {
    const char *found = strstr(line, name);
    if (found == NULL || found[strlen(name)] == '\0')
        return g_strdup("");
    const char *start = found + strlen(name) + 1;
    return g_strndup(start, g_str_has_prefix(start, "undef") ? 0 : strcspn(start, " ,"));
}

static bool has_tensor(const char *line, const char *name) {
    g_autofree char *tensor = tensor_in(line, name);
    return *tensor != '\0';
}

static bool is_batch_first(const char *line, const char *name) {
    g_autofree char *tensor = tensor_in(line, name);
    return strstr(tensor, ":bac:") != NULL;
}

/* Gives a bit for each option that the line has set. */
static uint32_t read_options(const char *line, uint32_t *values) {
    uint32_t found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (strstr(line, meanings[i].said) != NULL &&
            rb_benchdnn_value_parse(meanings[i].option, meanings[i].value,
                                    &values[meanings[i].option], NULL))
            found |= 1U << meanings[i].option;
    return found;
}

/* 0.x lists the types of all tensors under "ddata". */
static bool read_type(const char *line, uint32_t *values, GError **error) {
    g_autofree char *type = tensor_in(line, strstr(line, "ddata:") != NULL ? "ddata" : "src_layer");
    type[strcspn(type, ":-")] = '\0';
    return *type == '\0' ||
           rb_benchdnn_value_parse(RB_OPTION_CFG, type, &values[RB_OPTION_CFG], NULL) ||
           rb_bad_input(error, "unknown type '%s' of src_layer", rb_excerpt(type).text);
}

/* benchdnn always gives every tensor, but programs do not. */
static void follow_tensors(const char *line, struct rb_problem *problem) {
    if (has_tensor(line, "wei_layer") && has_tensor(line, "wei_iter")) {
        problem->state = has_tensor(line, "src_iter");
        problem->bias = has_tensor(line, "bias");
        problem->final = has_tensor(line, "dst_iter");
    }
    if (is_batch_first(line, "src_layer") && is_batch_first(line, "dst_layer"))
        problem->layout = RB_NTC;
}

static bool add_problem(struct rb_benchdnn_file *file, const char *line, const char *sizes,
                        GError **error) {
    const uint32_t needed = 1U << RB_OPTION_PROP | 1U << RB_OPTION_ALG | 1U << RB_OPTION_DIRECTION;
    uint32_t values[RB_OPTION_COUNT] = {0};
    if (!rb_collector_spend(file->collector, 1, error))
        return false;
    if (sizes == NULL || (read_options(line, values) & needed) != needed) {
        rb_collector_leave_out(file->collector, "a verbose line that is cut short or broken up");
        return true;
    }
    struct rb_descriptor descriptor;
    if (!read_type(line, values, error) || !rb_descriptor_parse(sizes, &descriptor, error))
        return false;
    struct rb_case c;
    const char *reason = rb_benchdnn_case(descriptor, values, &c);
    if (reason != NULL) {
        rb_collector_leave_out(file->collector, reason);
        return true;
    }
    follow_tensors(line, &c.problem);
    if (!rb_case_validate(&c, error))
        return false;
    rb_collector_add(file->collector, &c);
    rb_benchdnn_mark_differences(file, values);
    return true;
}

/* The field of sizes. Unless a comma ends it, its last number may have lost digits. */
static char *sizes_in(char *line) {
    for (char *field = strstr(line, ",l"); field != NULL; field = strstr(field + 1, ",l")) {
        char *end = field + 1 + strspn(field + 1, "0123456789bcdhilmst");
        if (g_ascii_isdigit(field[2]) && *end == ',') {
            *end = '\0';
            return field + 1;
        }
    }
    return NULL;
}

bool rb_benchdnn_read_verbose(struct rb_benchdnn_file *file, GHashTable *seen, const char *fields,
                              GError **error) {
    const char *primitive = strstr(fields, ",rnn,");
    /* Remarks on an RNN, such as that a check failed, name no problem. */
    if (primitive == NULL ||
        (strstr(primitive, "src_layer") == NULL && strstr(primitive, "alg:") == NULL))
        return true;
    char *line = g_strconcat(primitive, strstr(fields, "create:start") != NULL ? "," : "", NULL);
    const char *sizes = sizes_in(line);
    if (g_hash_table_contains(seen, line)) {
        g_free(line);
        return true;
    }
    g_hash_table_add(seen, line);
    return add_problem(file, line, sizes, error);
}
