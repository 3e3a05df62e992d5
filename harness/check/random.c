#include "check/random.h"

#include <string.h>

#include "base/rng.h"
#include "model/sizes.h"

/* Small enough for every check to run. */
#define MOST_FLOPS 4e6
#define RANDOM_CASES_STREAM (UINT64_MAX - 1)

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

static struct rb_case draw_case(struct rb_rng *rng) {
    struct rb_case c = rb_case_defaults();
    struct rb_problem *p = &c.problem;
    p->mode = one_in(rng, 5) ? RB_LSTM : (enum rb_mode)rb_rng_below(rng, RB_GRU_CLASSIC + 1);
    p->direction = (enum rb_direction)rb_rng_below(rng, RB_BI_SUM + 1);
    p->layers = one_in(rng, 3) ? 1 : 1 + rb_rng_below(rng, 4);
    p->hidden = draw_size(rng, 64);
    p->proj = p->mode == RB_LSTM && one_in(rng, 3) ? draw_size(rng, 32) : 0;
    p->peephole = p->mode == RB_LSTM && one_in(rng, 3);
    p->input = one_in(rng, 3) ? rb_state_width(p) : draw_size(rng, 64);
    p->seq = draw_size(rng, one_in(rng, 10) ? 32 : 8);
    p->batch = draw_size(rng, one_in(rng, 5) ? 128 : 16);
    p->pass = one_in(rng, 3) ? RB_TRAIN : RB_INFER;
    p->bias = !one_in(rng, 4);
    p->state = !one_in(rng, 4);
    p->final = !one_in(rng, 4);
    p->req = one_in(rng, 2) ? RB_WRITE : (enum rb_req)rb_rng_below(rng, RB_INPLACE + 1);
    p->lengths = one_in(rng, 4);
    if (p->lengths && p->batch <= 8 && one_in(rng, 2))
        c.row_lengths = draw_lengths(rng, p);
    c.data = one_in(rng, 4) ? (enum rb_data)rb_rng_below(rng, RB_DATA_SUBNORMAL + 1) : c.data;
    return c;
}

/* Drops the commonest unclaimed options, or a first plugin would fit one draw in thousands. */
static struct rb_case keep_to(struct rb_case c, uint64_t features) {
    struct rb_problem *p = &c.problem;
    p->layers = features & RB_FEATURE_LAYERS ? p->layers : 1;
    p->pass = features & RB_FEATURE_TRAIN ? p->pass : RB_INFER;
    p->direction =
        features & (RB_FEATURE_REV | RB_FEATURE_BI | RB_FEATURE_BI_SUM) ? p->direction : RB_FWD;
    return c;
}

static bool has_tokens(const struct rb_case *c) {
    return c->row_lengths == NULL || c->row_lengths[strspn(c->row_lengths, "0:")] != '\0';
}

void rb_add_random_cases(GArray *cases, size_t count, uint64_t seed, uint64_t features) {
    /* Without a mode nothing could be drawn; the cases will show as unsupported. */
    if ((features & (RB_FEATURE_LAYERS - 1)) == 0)
        features = RB_FEATURES_V1;
    struct rb_rng rng = rb_rng_new(seed, RANDOM_CASES_STREAM);
    g_autoptr(GHashTable) drawn = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (g_hash_table_size(drawn) < count) {
        const struct rb_case c = keep_to(draw_case(&rng), features);
        const struct rb_problem *p = &c.problem;
        if ((rb_features_needed(p) & ~features) == 0 && rb_case_conflict(&c) == NULL &&
            has_tokens(&c) && rb_most_flops(p) <= MOST_FLOPS &&
            g_hash_table_add(drawn, rb_case_id(&c)))
            g_array_append_val(cases, c);
    }
}
