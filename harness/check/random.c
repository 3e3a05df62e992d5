/* Draws the modes, sizes and options of random cases, with a bias towards boundary values. */
#include "check/random.h"

#include <string.h>

#include "base/error.h"
#include "base/rng.h"
#include "model/cells.h"
#include "model/keys.h"
#include "model/sizes.h"

/* Keeps a case small enough that thousands can be checked. */
#define MOST_FLOPS 4e6
/* The most that a call may cost, in a case with one or two sizes far larger than the rest. */
#define MOST_STRETCHED_COST 6e8
#define MOST_LONG_LIVED_COST 5e6
#define RANDOM_CASES_STREAM (UINT64_MAX - 1)
#define ACTIVATIONS_STREAM (UINT64_MAX - 2)

/* Drawing gives up after this many draws in a row that bring no new case. */
enum { MOST_VAIN_DRAWS = 10000 };
enum {
    NARROW_SHARE = 4,
    ACTIVATIONS_SHARE = 5,
    STRETCHED_SHARE = 16,
    LONG_LIVED_SHARE = 200,
    LONG_LIFE = 300,
    MOST_DRAWN_LAYERS = 255
};

static bool one_in(struct rb_rng *rng, size_t count) {
    return rb_rng_below(rng, count) == 0;
}

/* 1, or next to a power of two, or anything up to `most`. */
static size_t draw_size(struct rb_rng *rng, size_t most) {
    if (one_in(rng, 7))
        return 1;
    if (one_in(rng, 2))
        return 1 + rb_rng_below(rng, one_in(rng, 2) ? most : most / 4);
    return ((size_t)2 << rb_rng_below(rng, g_bit_storage(most) - 1)) + rb_rng_below(rng, 3) - 1;
}

/* Rows that are empty or full come up far more often than by chance. */
static const char *draw_lengths(struct rb_rng *rng, const struct rb_problem *p) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t n = 0; n < p->batch; n++)
        g_string_append_printf(text, ":%zu",
                               one_in(rng, 3) ? p->seq * rb_rng_below(rng, 2)
                                              : rb_rng_below(rng, p->seq + 1));
    return rb_intern(text->str + 1);
}

static uint64_t draw_choice(struct rb_rng *rng, enum rb_key_index key) {
    return rb_rng_below(rng, rb_choice_count(rb_key_at(key)));
}

static size_t gates_of(enum rb_mode mode) {
    return rb_gates(&(struct rb_problem){.mode = mode});
}

/* Modes with as many gates are variants of one cell, and together take the share of one. */
static enum rb_mode draw_mode(struct rb_rng *rng, uint64_t features) {
    for (;;) {
        const enum rb_mode mode = (enum rb_mode)draw_choice(rng, RB_KEY_MODE);
        size_t relatives = 0;
        for (enum rb_mode other = 0; other < rb_mode_count(); other++)
            relatives += other != mode && gates_of(other) == gates_of(mode);
        if ((rb_cell_kind(mode)->feature & features) && one_in(rng, 1 + relatives))
            return mode;
    }
}

static void draw_type(struct rb_rng *rng, struct rb_problem *p) {
    static const enum rb_dtype narrow[] = {RB_BF16, RB_F16, RB_I8};
    p->dtype = one_in(rng, NARROW_SHARE) ? narrow[rb_rng_below(rng, G_N_ELEMENTS(narrow))] : RB_F32;
    p->common_scale = one_in(rng, 4);
    p->common_proj_scale = one_in(rng, 4);
    p->full_weights = one_in(rng, 4);
}

static struct rb_case draw_case(struct rb_rng *rng, uint64_t features) {
    struct rb_case c = rb_case_defaults();
    struct rb_problem *p = &c.problem;
    p->mode = draw_mode(rng, features);
    p->direction = (enum rb_direction)draw_choice(rng, RB_KEY_DIR);
    p->layers = one_in(rng, 3) ? 1 : 1 + rb_rng_below(rng, 4);
    p->hidden = draw_size(rng, 64);
    p->proj = rb_cell_traits(p->mode)->takes_projection && one_in(rng, 3) ? draw_size(rng, 32) : 0;
    p->peephole = rb_cell_traits(p->mode)->takes_peepholes && one_in(rng, 3);
    p->input = one_in(rng, 3) ? rb_state_width(p) : draw_size(rng, 64);
    p->seq = draw_size(rng, one_in(rng, 10) ? 32 : 8);
    p->batch = draw_size(rng, one_in(rng, 5) ? 128 : 16);
    p->pass = one_in(rng, 3) ? RB_TRAIN : RB_INFER;
    p->bias = !one_in(rng, 4);
    p->state = !one_in(rng, 4);
    p->final = !one_in(rng, 4);
    p->req = one_in(rng, 2) ? RB_WRITE : (enum rb_req)draw_choice(rng, RB_KEY_REQ);
    p->layout = one_in(rng, 2) ? RB_TNC : (enum rb_layout)draw_choice(rng, RB_KEY_LAYOUT);
    p->lengths = one_in(rng, 4);
    if (p->lengths && p->batch <= 8 && one_in(rng, 2))
        c.row_lengths = draw_lengths(rng, p);
    draw_type(rng, p);
    c.data = one_in(rng, 4) ? (enum rb_data)draw_choice(rng, RB_KEY_DATA) : c.data;
    return c;
}

/* Draws a size next to a power of two, from 2^7 to 2^16. */
static size_t draw_limit(struct rb_rng *rng, size_t most) {
    const size_t powers = MIN(g_bit_storage(most), 17) - 7;
    return MIN(most, ((size_t)128 << rb_rng_below(rng, powers)) + rb_rng_below(rng, 3) - 1);
}

/* One or two sizes go to a block, table or counter limit, and the others become tiny. */
static struct rb_case stretch(struct rb_case c, struct rb_rng *rng) {
    static const enum rb_key_index sizes[] = {RB_KEY_LAYERS, RB_KEY_INPUT, RB_KEY_HIDDEN,
                                              RB_KEY_PROJ,   RB_KEY_SEQ,   RB_KEY_BATCH};
    const size_t count = G_N_ELEMENTS(sizes);
    const size_t first = rb_rng_below(rng, count);
    const size_t second = one_in(rng, 3) ? rb_rng_below(rng, count) : first;
    c.row_lengths = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct rb_key *key = rb_key_at(sizes[i]);
        uint64_t size = MIN(rb_key_get(key, &c).number, 1 + rb_rng_below(rng, 4));
        if (i == first || i == second)
            size = draw_limit(rng, sizes[i] == RB_KEY_LAYERS ? MOST_DRAWN_LAYERS : key->most);
        rb_key_set(key, &c, (struct rb_value){.number = size});
    }
    /* Far more inputs than units would saturate every gate. */
    if (c.problem.input + c.problem.proj > 128 * c.problem.hidden)
        c.data = RB_DATA_BALANCED;
    return c;
}

/* The operations of making one call and judging it. Beside its products, a call has to draw inputs
 * and weights, activate units, start steps and bind each cell's tensors. */
static double call_cost(const struct rb_problem *p) {
    const double weight = 1e2, input = 1e3, unit = 4e3, step = 5e4, cell = 1e6;
    const double cells = (double)(p->layers * rb_directions(p));
    const double row = input * (double)(p->input + p->proj) + unit * cells * (double)p->hidden;
    const double pass = (double)p->seq * (step * cells + (double)p->batch * row) +
                        weight * (double)rb_parameter_count(p);
    return rb_most_flops(p) + cell * cells + (p->pass == RB_TRAIN ? 2 : 1) * pass;
}

static struct rb_case draw_affordable_case(struct rb_rng *rng, uint64_t features) {
    const bool stretched = one_in(rng, STRETCHED_SHARE);
    for (;;) {
        struct rb_case c = draw_case(rng, features);
        if (stretched)
            c = stretch(c, rng);
        else if (one_in(rng, LONG_LIVED_SHARE) && call_cost(&c.problem) < MOST_LONG_LIVED_COST)
            c.lifetime = LONG_LIFE;
        if (stretched ? call_cost(&c.problem) <= MOST_STRETCHED_COST
                      : rb_most_flops(&c.problem) <= MOST_FLOPS)
            return c;
    }
}

/* Sets each key that calls for an unclaimed feature to its default. Without f32, the type is the
 * next one that is claimed. */
static struct rb_case keep_to(struct rb_case c, uint64_t features) {
    static const enum rb_dtype next[] = {
        [RB_F32] = RB_I8, [RB_I8] = RB_BF16, [RB_BF16] = RB_F16, [RB_F16] = RB_I8};
    const uint64_t narrow = RB_FEATURE_BF16 | RB_FEATURE_F16 | RB_FEATURE_INT8;
    while (!(features & RB_FEATURE_F32) && (features & narrow) &&
           !(rb_features_needed(&c.problem) & features & narrow))
        c.problem.dtype = next[c.problem.dtype];
    for (enum rb_key_index index = 0; index < RB_KEY_NAME; index++) {
        const struct rb_key *key = rb_key_at(index);
        struct rb_case plainer = c;
        rb_key_set(key, &plainer, (struct rb_value){.number = key->preset});
        const uint64_t unclaimed = rb_features_needed(&c.problem) & ~features;
        if (unclaimed & ~rb_features_needed(&plainer.problem))
            c = plainer;
    }
    return c;
}

static bool has_tokens(const struct rb_case *c) {
    return c->row_lengths == NULL || c->row_lengths[strspn(c->row_lengths, "0:")] != '\0';
}

static struct rb_case draw_given(struct rb_rng *rng, uint64_t features, const rb_sweep *given) {
    struct rb_case c = keep_to(draw_affordable_case(rng, features), features);
    c = rb_sweep_over(c, given, rb_rng_below(rng, rb_sweep_count(given)));
    struct rb_problem *p = &c.problem;
    p->common_scale &= p->dtype == RB_I8;
    p->common_proj_scale &= p->dtype == RB_I8 && p->proj != 0;
    p->full_weights &= p->dtype == RB_I8;
    return c;
}

/* Bounds that most values meet and that few do, and those of the hard sigmoids' own kinks. */
static uint64_t draw_option(struct rb_rng *rng, const struct rb_key *key) {
    static const float bounds[] = {0.1F, 0.3F, 0.5F, 1, 1.7F, 2.5F, 3, 10};
    if (key->type == RB_TYPE_BOUND)
        return rb_bits_of_float(bounds[rb_rng_below(rng, G_N_ELEMENTS(bounds))]);
    return 1 + rb_rng_below(rng, rb_choice_count(key) - 1);
}

/* The activations are drawn from a random stream of their own, so that a seed gives cases that are
 * otherwise the same whether a plugin claims activations or not. */
static struct rb_case with_activations(struct rb_case c, struct rb_rng *rng, uint64_t features,
                                       const rb_sweep *given) {
    if (!one_in(rng, ACTIVATIONS_SHARE))
        return c;
    for (enum rb_key_index index = 0; index < RB_KEY_NAME; index++) {
        const struct rb_key *key = rb_key_at(index);
        if (key->subject != RB_ABOUT_ACTIVATIONS || given->values[index] != NULL || one_in(rng, 2))
            continue;
        struct rb_case next = c;
        rb_key_set(key, &next, (struct rb_value){.number = draw_option(rng, key)});
        const uint64_t added = rb_features_needed(&next.problem) & ~rb_features_needed(&c.problem);
        if (rb_case_conflict(&next) == NULL && (added & ~features) == 0)
            c = next;
    }
    return c;
}

bool rb_add_random_cases(GArray *cases, size_t count, uint64_t seed, uint64_t features,
                         const rb_sweep *given, GError **error) {
    /* Without a mode nothing could be drawn; the cases will show as unsupported. */
    if ((features & rb_mode_features()) == 0)
        features = rb_case_features();
    struct rb_rng rng = rb_rng_new(seed, RANDOM_CASES_STREAM);
    struct rb_rng activations = rb_rng_new(seed, ACTIVATIONS_STREAM);
    g_autoptr(GHashTable) drawn = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t in_vain = 0; g_hash_table_size(drawn) < count; in_vain++) {
        const struct rb_case c = draw_given(&rng, features, given);
        const char *conflict = rb_case_conflict(&c);
        if (conflict == NULL && has_tokens(&c) && g_hash_table_add(drawn, rb_case_id(&c))) {
            const struct rb_case varied = with_activations(c, &activations, features, given);
            g_array_append_val(cases, varied);
            in_vain = 0;
        } else if (in_vain > MOST_VAIN_DRAWS) {
            return rb_bad_input(error, "--random: %s",
                                conflict != NULL ? conflict : "those keys leave too few cases");
        }
    }
    return true;
}
