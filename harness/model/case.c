/* A case's defaults, its id, and the rules for which keys can be combined. */
#include "model/case.h"

#include "base/error.h"
#include "base/size.h"
#include "model/cells.h"
#include "model/keys.h"
#include "model/ragged.h"
#include "model/sizes.h"
#include "model/values.h"

/* The gap is one cache line of fp32, as a framework would pad. The checks try other gaps too. */
enum { DEFAULT_GAP = 16 };

struct rb_case rb_case_defaults(void) {
    struct rb_case c = {.problem = {.size = sizeof c.problem, .dtype = RB_F32, .gap = DEFAULT_GAP}};
    for (enum rb_key_index i = 0; i < RB_KEY_COUNT; i++)
        rb_key_set(rb_key_at(i), &c,
                   (struct rb_value){.number = rb_key_at(i)->preset, .fraction = -1});
    return c;
}

struct rb_case rb_case_like(const struct rb_problem *problem, rb_keys more) {
    struct rb_case c = rb_case_defaults();
    const rb_keys kind = RB_KEY_BIT(RB_KEY_MODE) | RB_KEY_BIT(RB_KEY_ACTIVATION) |
                         RB_KEY_BIT(RB_KEY_GATE_ACTIVATION) | RB_KEY_BIT(RB_KEY_DTYPE);
    rb_copy_keys(&c.problem, problem, kind | more);
    return c;
}

bool rb_same_problem(const struct rb_problem *a, const struct rb_problem *b) {
    /* Only the checks vary the gap, so it has no key. */
    return rb_problems_agree(a, b, ~(rb_keys)0) && a->gap == b->gap;
}

struct rb_case rb_case_data_alone(struct rb_case c) {
    c.lifetime = 0;
    c.problem.req = RB_WRITE;
    c.problem.layout = RB_TNC;
    c.problem.gap = DEFAULT_GAP;
    return c;
}

const char *rb_type_conflict(const struct rb_problem *p) {
    if (p->dtype != RB_I8)
        return p->common_scale || p->common_proj_scale || p->full_weights
                   ? "scaling, proj_scaling and weight_bits need dtype=int8"
                   : NULL;
    if (p->pass == RB_TRAIN)
        return "dtype=int8 cannot train";
    if (p->req == RB_ADD)
        return "dtype=int8 cannot take req=add";
    return p->common_proj_scale && p->proj == 0 ? "proj_scaling needs proj" : NULL;
}

const char *rb_mode_lacks(enum rb_mode mode, enum rb_key_index option) {
    const struct rb_cell_traits *cell = rb_cell_traits(mode);
    switch (option) {
    case RB_KEY_PROJ:
        return cell->takes_projection ? NULL : "proj needs mode=lstm";
    case RB_KEY_PEEPHOLE:
        return cell->takes_peepholes ? NULL : "peephole needs mode=lstm";
    case RB_KEY_ACTIVATION:
        return cell->takes_activation
                   ? NULL
                   : "activation needs a cell with gates; a plain RNN with ReLU is mode=rnn_relu";
    case RB_KEY_GATE_ACTIVATION:
        return cell->takes_gate_activation ? NULL : "gate_activation needs a cell with gates";
    case RB_KEY_CELL_CLIP:
        return cell->takes_cell_clip ? NULL : "cell_clip needs mode=lstm";
    default:
        return NULL;
    }
}

const char *rb_case_conflict(const struct rb_case *c) {
    const struct rb_problem *p = &c->problem;
    for (enum rb_key_index key = 0; key < RB_KEY_NAME; key++) {
        const char *lack = rb_mode_lacks(p->mode, key);
        if (lack != NULL && rb_key_get(rb_key_at(key), c).number != 0)
            return lack;
    }
    if (p->req == RB_INPLACE && !(p->state && p->final))
        return "req=inplace needs state=1 and final=1";
    if (c->row_lengths == NULL || rb_type_conflict(p) != NULL)
        return rb_type_conflict(p);
    const struct rb_row_lengths_summary lengths = rb_row_lengths_summary(c->row_lengths);
    if (lengths.rows != p->batch)
        return "lengths needs one number for each row of the batch";
    return lengths.longest > p->seq ? "lengths cannot exceed seq" : NULL;
}

bool rb_case_validate(const struct rb_case *c, GError **error) {
    const char *conflict = rb_case_conflict(c);
    if (conflict != NULL)
        return rb_bad_input(error, "%s", conflict);
    if (!rb_sizes_overflow(&c->problem))
        return true;
    g_autofree char *id = rb_case_id(c);
    return rb_bad_input(error, "'%.200s' is too large: its sizes overflow 64 bits", id);
}

void rb_append_case_word(GString *line, const struct rb_case *c, enum rb_key_index index) {
    const struct rb_key *key = rb_key_at(index);
    const struct rb_value value = rb_key_get(key, c);
    g_string_append_printf(line, "%s%s=", line->len > 0 ? " " : "", rb_key_name(key).text);
    if (value.text != NULL)
        g_string_append(line, value.text);
    else if (key->type == RB_TYPE_BOUND)
        g_string_append(line, rb_bound_text(rb_float_of_bits((uint32_t)value.number)).text);
    else if (rb_choice_count(key) > 0)
        g_string_append(line, rb_choice_name(key, value.number).text);
    else
        g_string_append_printf(line, "%" G_GUINT64_FORMAT, value.number);
}

char *rb_case_id(const struct rb_case *c) {
    GString *id = g_string_new(NULL);
    for (enum rb_key_index i = 0; i < RB_KEY_NAME; i++) {
        const struct rb_key *key = rb_key_at(i);
        const uint64_t preset = i == RB_KEY_INPUT ? c->problem.hidden : key->preset;
        if (key->required || rb_key_get(key, c).number != preset)
            rb_append_case_word(id, c, i);
    }
    return g_string_free(id, FALSE);
}

/* How many steps each row of a batch has. */

static uint64_t take_row(const char **cursor) {
    char *end = NULL;
    const uint64_t steps = g_ascii_strtoull(*cursor, &end, 10);
    *cursor = *end == ':' ? end + 1 : "";
    return steps;
}

struct rb_row_lengths_summary rb_row_lengths_summary(const char *row_lengths) {
    struct rb_row_lengths_summary summary = {0};
    for (; *row_lengths != '\0'; summary.rows++) {
        const uint64_t steps = take_row(&row_lengths);
        summary.longest = MAX(summary.longest, steps);
        summary.tokens += steps;
    }
    return summary;
}

uint64_t rb_case_most_tokens(const struct rb_case *c) {
    return c->row_lengths != NULL ? rb_row_lengths_summary(c->row_lengths).tokens
                                  : rb_size_product(c->problem.seq, c->problem.batch);
}

int32_t *rb_case_lengths(const struct rb_case *c, uint64_t seed) {
    const struct rb_problem *p = &c->problem;
    int32_t *lengths = g_new(int32_t, p->batch);
    const char *cursor = c->row_lengths;
    if (cursor == NULL && p->lengths)
        rb_draw_ragged(lengths, p->seq, p->batch, seed);
    else
        for (size_t row = 0; row < p->batch; row++)
            lengths[row] = (int32_t)(cursor != NULL ? take_row(&cursor) : p->seq);
    return lengths;
}
