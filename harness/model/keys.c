/* The table of case keys, with their spellings, ranges and defaults. */
#include "model/keys.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "model/cells.h"
#include "model/layouts.h"
#include "model/limits.h"

#define NO RB_NO_SPELLINGS
#define YES RB_YES_SPELLINGS
#define SCALINGS "per_oc per_row per_channel", "common per_tensor"
#define LOOSELY(names) .loose_spellings = (names)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define KEY(key, about, kind, field, names)                                                        \
    .index = RB_KEY_##key, .subject = RB_ABOUT_##about, .type = RB_TYPE_##kind,                    \
    .offset = offsetof(struct rb_case, field), .spellings = (names)
#define SIZE_KEY(key, about, field, names)                                                         \
    KEY(key, about, SIZE, problem.field, names), .most = RB_MAX_SIZE
#define SWITCH_KEY(key, about, field, names)                                                       \
    KEY(key, about, SWITCH, problem.field, names), CHOICES(NO, YES)

enum { LENGTHS_RAGGED = 1, LENGTHS_VARYING };

static const char *mode_spellings(uint64_t mode) {
    return mode < rb_mode_count() ? rb_cell_kind((enum rb_mode)mode)->spellings : NULL;
}

static const char *layout_spellings(uint64_t layout) {
    return layout < rb_layout_count() ? rb_layout_kind((enum rb_layout)layout)->spellings : NULL;
}

static const struct rb_key keys[] = {
    {KEY(MODE, NETWORK, CHOICE, problem.mode,
         "mode cell cell_type rnn_type rnn_mode cell_kind cell_mode"),
     LOOSELY("type kind alg algo algorithm model network arch architecture rnn op op_type operator "
             "layer layer_type class_name"),
     .choice_from_table = mode_spellings, .required = true, .help = "the cell"},
    {KEY(LAYERS, NETWORK, SIZE, problem.layers,
         "layers num_layers n_layers num_layer n_layer layer_count layer_num"),
     LOOSELY("l nl depth stacks"), .least = 1, .most = RB_MAX_LAYERS, .preset = 1,
     .help = "stacked layers"},
    {KEY(DIR, NETWORK, CHOICE, problem.direction, "dir direction"),
     LOOSELY("dir_mode direction_mode"),
     CHOICES(
         "fwd forward left2right unidirectional uni unidirectional_left2right cudnn_unidirectional",
         "rev reverse right2left unidirectional_right2left",
         "bi bidirectional bidir concat bidirectional_concat cudnn_bidirectional",
         "bi_sum sum bidirectional_sum"),
     .help = "directions join after every layer"},
    {SIZE_KEY(INPUT, NETWORK, input, "input input_size input_dim in_features input_features slc"),
     LOOSELY("i in inp ninp d_in d_input emsize inputs feature features feat embed embedding emb"),
     .least = 1, .help = "input width (default: hidden)"},
    {SIZE_KEY(
         HIDDEN, NETWORK, hidden,
         "hidden hidden_size state_size hidden_dim hidden_units num_hidden n_hidden num_units dhc"),
     LOOSELY("h hid nhid d_h d_hid d_hidden units hiddens neurons state_dim cell_size layer_size "
             "rnn_size"),
     .least = 1, .required = true, .help = "state width"},
    {SIZE_KEY(PROJ, NETWORK, proj, "proj proj_size projection projection_size proj_dim num_proj"),
     LOOSELY("dic d_proj rec_proj"), .help = "LSTM projection width, 0 for none"},
    {SWITCH_KEY(PEEPHOLE, NETWORK, peephole,
                "peephole peepholes use_peepholes use_peephole with_peephole"),
     .help = "LSTM peepholes"},
    {KEY(ACTIVATION, ACTIVATIONS, CHOICE, problem.activation, "activation"),
     CHOICES("tanh", "relu"), .help = "of an LSTM's g and c, and a GRU's n"},
    {KEY(GATE_ACTIVATION, ACTIVATIONS, CHOICE, problem.gate_activation,
         "gate_activation recurrent_activation"),
     CHOICES("sigmoid logistic", "hard_sigmoid", "hard_sigmoid_6"),
     .help = "the hard ones have slopes of 1/5 and 1/6"},
    {KEY(CLIP, ACTIVATIONS, BOUND, problem.clip, "clip"),
     .help = "bound on each gate's sum, 0 for none"},
    {KEY(CELL_CLIP, ACTIVATIONS, BOUND, problem.cell_clip, "cell_clip"),
     .help = "bound on an LSTM's new cell state, 0 for none"},
    {SIZE_KEY(SEQ, CALL, seq, "seq seq_len seq_length sequence_length time_steps max_seq_length"),
     LOOSELY("t steps time_step length len sequence frames unroll bptt"), .least = 1,
     .required = true, .help = "time steps"},
    {SIZE_KEY(BATCH, CALL, batch, "batch batch_size mini_batch mini_batch_size bs bsz"),
     LOOSELY("n b mb"), .least = 1, .preset = 1, .help = "rows"},
    {KEY(PASS, CALL, CHOICE, problem.pass, "pass"), LOOSELY("prop prop_kind phase fwd_mode"),
     CHOICES("infer inference eval fwd_i forward_inference cudnn_fwd_mode_inference",
             "train training fwd_d bwd_dw forward_training cudnn_fwd_mode_training"),
     .help = "train is forward and backward"},
    {KEY(DTYPE, TYPE, CHOICE, problem.dtype, "dtype data_type"),
     CHOICES("f32 fp32 float32 float single torch.float32", "", "bf16 bfloat16 torch.bfloat16",
             "f16 fp16 float16 half torch.float16", "int8 i8 s8 u8 qint8 torch.qint8"),
     .help = "the tensors' type"},
    {KEY(SCALING, TYPE, SWITCH, problem.common_scale, "scaling"), CHOICES(SCALINGS),
     .help = "int8: a scale for each row of the weights, or one for all"},
    {KEY(PROJ_SCALING, TYPE, SWITCH, problem.common_proj_scale, "proj_scaling scaling_proj"),
     CHOICES(SCALINGS), .help = "int8: the same for the projection"},
    {KEY(WEIGHT_BITS, TYPE, SWITCH, problem.full_weights, "weight_bits"), CHOICES("7", "8"),
     .help = "int8: weights up to 63, or up to 127"},
    {SWITCH_KEY(BIAS, NETWORK, bias, "bias use_bias"), LOOSELY("biases"), .preset = 1,
     .help = "biases are given"},
    {SWITCH_KEY(STATE, CALL, state, "state initial_state"), .preset = 1,
     .help = "an initial state is given"},
    {SWITCH_KEY(FINAL, CALL, final, "final final_state state_outputs return_state"), .preset = 1,
     .help = "the final state is wanted"},
    {KEY(REQ, CALL, CHOICE, problem.req, "req"), CHOICES("write", "add", "inplace in_place"),
     .help = "how outputs are stored"},
    {KEY(LAYOUT, CALL, CHOICE, problem.layout, "layout"), .choice_from_table = layout_spellings,
     .help = "of x, y, dy and dx"},
    {KEY(LENGTHS, CALL, LENGTHS, problem.lengths, "lengths"),
     LOOSELY("sequence_lens seq_lens seq_lengths"), CHOICES("full", "ragged", "varying"),
     .help = "or one per row, as in 4:2:0"},
    {KEY(DATA, DATA, CHOICE, data, "data"),
     CHOICES("normal", "saturated", "subnormal denormal", "large", "small", "pruned", "swept",
             "lasting", "balanced"),
     .help = "the seeded values"},
    {KEY(LIFETIME, RUN, SIZE, lifetime, "lifetime"), .most = RB_MAX_SIZE,
     .help = "calls for the check of that name, 0 for none"},
    {KEY(NAME, RUN, LABEL, name, "name label"), .help = "a label"},
    {KEY(THRESHOLD, RUN, PERCENT, threshold, "threshold"),
     .help = "the slow-down that the gate allows this case, as in 5%"},
    {KEY(MEMORY_THRESHOLD, RUN, PERCENT, memory_threshold, "memory_threshold"),
     .help = "the same for growth of cache memory"},

    /* Other frameworks' ways to say a key, with values of their own. */
    {KEY(DIR, NETWORK, CHOICE, problem.direction, "bidirectional bidir"), LOOSELY("bi bidi"),
     CHOICES(NO, "", YES)},
    {KEY(DIR, NETWORK, CHOICE, problem.direction, "num_directions directions"),
     LOOSELY("dirs num_dirs"), CHOICES("1", "", "2")},
    {KEY(LAYOUT, CALL, CHOICE, problem.layout, "batch_first"), CHOICES(NO, YES)},
    {KEY(LAYOUT, CALL, CHOICE, problem.layout, "time_major"), CHOICES(YES, NO)},
    {KEY(PASS, CALL, CHOICE, problem.pass, "is_training"), LOOSELY("training train"),
     CHOICES(NO, YES)},
};

G_STATIC_ASSERT(sizeof(enum rb_mode) == sizeof(unsigned));

const struct rb_key *rb_key_at(enum rb_key_index index) {
    return &keys[index];
}

static struct rb_word first_spelling(const char *spellings) {
    struct rb_word word;
    g_snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(spellings, " "), spellings);
    return word;
}

struct rb_word rb_key_name(const struct rb_key *key) {
    return first_spelling(key->spellings);
}

/* NULL past the last. */
static const char *choice_spellings(const struct rb_key *key, uint64_t number) {
    if (key->choice_from_table != NULL)
        return key->choice_from_table(number);
    return key->choices != NULL ? key->choices[number] : NULL;
}

uint64_t rb_choice_count(const struct rb_key *key) {
    uint64_t count = 0;
    while (choice_spellings(key, count) != NULL)
        count++;
    return count;
}

struct rb_word rb_choice_name(const struct rb_key *key, uint64_t number) {
    return first_spelling(choice_spellings(key, number));
}

static bool is_spelling(const char *spelling, size_t length, const char *word) {
    for (size_t i = 0; i < length; i++) {
        if (spelling[i] == '_')
            word += *word == '_' || *word == '-' || *word == ' ';
        else if (g_ascii_tolower(*word++) != spelling[i])
            return false;
    }
    return *word == '\0';
}

bool rb_spells(const char *spellings, const char *word) {
    while (*spellings != '\0') {
        const size_t length = strcspn(spellings, " ");
        if (is_spelling(spellings, length, word))
            return true;
        spellings += length + (spellings[length] == ' ');
    }
    return false;
}

const struct rb_key *rb_key_find(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (rb_spells(keys[i].spellings, word))
            return &keys[i];
    return NULL;
}

const struct rb_key *rb_key_find_loosely(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].loose_spellings != NULL && rb_spells(keys[i].loose_spellings, word))
            return &keys[i];
    return rb_key_find(word);
}

GStrv rb_key_spellings(void) {
    g_autoptr(GString) all = g_string_new(keys[0].spellings);
    for (size_t i = 1; i < G_N_ELEMENTS(keys); i++)
        g_string_append_printf(all, " %s", keys[i].spellings);
    return g_strsplit(all->str, " ", -1);
}

static GStrv choice_names(const struct rb_key *key) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; choice_spellings(key, i) != NULL; i++)
        if (choice_spellings(key, i)[0] != '\0')
            g_strv_builder_add(names, rb_choice_name(key, i).text);
    return g_strv_builder_end(names);
}

bool rb_choice_parse(const struct rb_key *key, const char *word, uint64_t *number, GError **error) {
    for (*number = 0; choice_spellings(key, *number) != NULL; ++*number)
        if (rb_spells(choice_spellings(key, *number), word))
            return true;
    g_auto(GStrv) names = choice_names(key);
    g_autofree char *list = g_strjoinv(", ", names);
    return rb_bad_input(error, "%s cannot be '%s'%s It takes %s%s", rb_key_name(key).text,
                        rb_excerpt(word).text, rb_suggest(word, (const char *const *)names).text,
                        list, key->type == RB_TYPE_LENGTHS ? " or one per row, as in 4:2:0" : "");
}

void rb_key_set(const struct rb_key *key, struct rb_case *c, struct rb_value value) {
    void *field = (char *)c + key->offset;
    switch (key->type) {
    case RB_TYPE_SIZE:
        *(size_t *)field = value.number;
        break;
    case RB_TYPE_BOUND:
        *(float *)field = rb_float_of_bits((uint32_t)value.number);
        break;
    case RB_TYPE_CHOICE:
        *(unsigned *)field = (unsigned)value.number;
        break;
    case RB_TYPE_LENGTHS:
        c->row_lengths = value.text;
        c->varying_lengths = value.number == LENGTHS_VARYING;
        G_GNUC_FALLTHROUGH;
    case RB_TYPE_SWITCH:
        *(bool *)field = value.number != 0;
        break;
    case RB_TYPE_LABEL:
        *(const char **)field = value.text;
        break;
    case RB_TYPE_PERCENT:
        *(double *)field = value.fraction;
        break;
    }
}

struct rb_value rb_key_get(const struct rb_key *key, const struct rb_case *c) {
    const void *field = (const char *)c + key->offset;
    if (key->type == RB_TYPE_SIZE)
        return (struct rb_value){.number = *(const size_t *)field};
    if (key->type == RB_TYPE_BOUND)
        return (struct rb_value){.number = rb_bits_of_float(*(const float *)field)};
    if (key->type == RB_TYPE_CHOICE)
        return (struct rb_value){.number = *(const unsigned *)field};
    const bool is_set = *(const bool *)field;
    if (key->type != RB_TYPE_LENGTHS || !is_set)
        return (struct rb_value){.number = is_set};
    const bool varies = c->varying_lengths && c->row_lengths == NULL;
    return (struct rb_value){.number = varies ? LENGTHS_VARYING : LENGTHS_RAGGED,
                             .text = c->row_lengths};
}

rb_keys rb_keys_about(enum rb_key_subject subject) {
    rb_keys about = 0;
    for (enum rb_key_index i = 0; i < RB_KEY_COUNT; i++)
        about |= keys[i].subject == subject ? RB_KEY_BIT(i) : 0;
    return about;
}

bool rb_problems_agree(const struct rb_problem *a, const struct rb_problem *b, rb_keys chosen) {
    const struct rb_case one = {.problem = *a}, other = {.problem = *b};
    for (enum rb_key_index i = 0; i < RB_KEY_NAME; i++)
        if ((chosen & RB_KEY_BIT(i)) &&
            rb_key_get(&keys[i], &one).number != rb_key_get(&keys[i], &other).number)
            return false;
    return true;
}

void rb_copy_keys(struct rb_problem *to, const struct rb_problem *from, rb_keys chosen) {
    const struct rb_case source = {.problem = *from};
    struct rb_case copy = {.problem = *to};
    for (enum rb_key_index i = 0; i < RB_KEY_NAME; i++)
        if (chosen & RB_KEY_BIT(i))
            rb_key_set(&keys[i], &copy, rb_key_get(&keys[i], &source));
    *to = copy.problem;
}

char *rb_keys_help(void) {
    GString *help = g_string_new(NULL);
    for (const struct rb_key *key = keys; key < keys + RB_KEY_COUNT; key++) {
        g_string_append_printf(help, "  %-17s ", rb_key_name(key).text);
        if (rb_choice_count(key) > 0) {
            g_auto(GStrv) names = choice_names(key);
            g_autofree char *list = g_strjoinv("|", names);
            g_string_append_printf(help, "%s; ", list);
        }
        g_string_append(help, key->help);
        if (key->required)
            g_string_append(help, " (required)");
        else if (rb_choice_count(key) > 0)
            g_string_append_printf(help, " (default: %s)", rb_choice_name(key, key->preset).text);
        else if (key->preset != 0)
            g_string_append_printf(help, " (default: %" G_GUINT64_FORMAT ")", key->preset);
        g_string_append_c(help, '\n');
    }
    return g_string_free(help, FALSE);
}
