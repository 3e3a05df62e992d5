/* Checks one context through many plans, since a kernel's caches may miss any change of shape. */
#include "base/rng.h"
#include "check/checks.h"

enum { CROWD = 260, MOST_DRAWS = 1000, GROWTH = 16 };
/* Enough for most triples of options to occur together. */
enum { COMBINATIONS = 64 };
#define USUAL_CLIP 0.9F

static bool step_reshaped(struct rb_trial *trial, struct rb_case c) {
    g_autofree char *id = rb_case_id(&c);
    struct rb_check_step step = {
        .c = c, .doing = rb_intern_printf("after planning %s in a used context", id)};
    /* In one draw, a smaller x is the start of a larger one, and a stale copy would pass for it. */
    if (!rb_same_problem(&c.problem, &trial->c.problem))
        step.recipe.inputs_draw = g_str_hash(id) % MOST_DRAWS;
    return rb_trial_step(trial, &step);
}

static struct rb_case with_options_flipped(const struct rb_trial *trial) {
    struct rb_case c = trial->c;
    c.problem.req = RB_WRITE;
    bool *const options[] = {&c.problem.bias, &c.problem.state, &c.problem.final};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        *options[i] = !*options[i];
        if (!rb_trial_claims(trial, &c))
            *options[i] = !*options[i];
    }
    return c;
}

/* Widths double, so that a kernel that takes only multiples of its vector takes them. A bound goes
 * to one that many values meet. Other keys go to their next value that the plugin claims. The case
 * stays as it is if there is none. */
static struct rb_case with_key_changed(const struct rb_trial *trial, struct rb_case c,
                                       enum rb_key_index index) {
    const struct rb_key *key = rb_key_at(index);
    const uint64_t old = rb_key_get(key, &c).number, choices = rb_choice_count(key);
    for (uint64_t tried = 1; tried < MAX(choices, 2); tried++) {
        uint64_t number = old != 0 ? 2 * old : trial->c.problem.hidden;
        if (choices > 0)
            number = (old + tried) % choices;
        else if (index == RB_KEY_LAYERS)
            number = old + 1;
        else if (key->type == RB_TYPE_BOUND)
            number = rb_bits_of_float(old == rb_bits_of_float(0.5F) ? 0.25F : 0.5F);
        struct rb_case next = c;
        rb_key_set(key, &next, (struct rb_value){.number = number});
        if (index == RB_KEY_MODE)
            rb_copy_keys(&next.problem, &(struct rb_problem){0},
                         RB_KEY_BIT(RB_KEY_PROJ) | RB_KEY_BIT(RB_KEY_PEEPHOLE) |
                             rb_keys_about(RB_ABOUT_ACTIVATIONS));
        if (rb_case_conflict(&next) == NULL && rb_trial_claims(trial, &next))
            return next;
    }
    return c;
}

/* Changes one key at a time, since a cache's key may leave out any one. */
static bool change_network(struct rb_trial *trial) {
    static const enum rb_key_index keys[] = {
        RB_KEY_INPUT,  RB_KEY_HIDDEN,          RB_KEY_PROJ,       RB_KEY_PEEPHOLE,  RB_KEY_DIR,
        RB_KEY_LAYERS, RB_KEY_GATE_ACTIVATION, RB_KEY_ACTIVATION, RB_KEY_CELL_CLIP, RB_KEY_CLIP,
        RB_KEY_MODE};
    struct rb_case c = trial->c;
    if (!step_reshaped(trial, c) || !step_reshaped(trial, rb_resized(c, c.problem.seq, CROWD)) ||
        !step_reshaped(trial, c))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const struct rb_case next = with_key_changed(trial, c, keys[i]);
        if (!rb_same_problem(&next.problem, &c.problem) && !step_reshaped(trial, next))
            return false;
        c = next;
    }
    return step_reshaped(trial, trial->c);
}

/* Grows each size in a new context, where no larger plan has left room for it. */
static bool grow_each_size(struct rb_trial *trial) {
    static const enum rb_key_index sizes[] = {RB_KEY_INPUT, RB_KEY_HIDDEN, RB_KEY_PROJ, RB_KEY_SEQ,
                                              RB_KEY_BATCH};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        const struct rb_key *key = rb_key_at(sizes[i]);
        const uint64_t size = rb_key_get(key, &trial->c).number;
        struct rb_case grown = trial->c;
        rb_key_set(key, &grown, (struct rb_value){.number = size * (size < GROWTH ? GROWTH : 2)});
        if (size > 0 && !(step_reshaped(trial, trial->c) && step_reshaped(trial, grown) &&
                          rb_trial_close(trial, NULL)))
            return false;
    }
    return true;
}

/* A size has two values, which lie in different size classes. Clips are the rarer choice, since
 * they would hide other faults. */
static uint64_t draw_option(const struct rb_key *key, const struct rb_case *c, struct rb_rng *rng) {
    if (key->type == RB_TYPE_CHOICE)
        return rb_rng_below(rng, rb_choice_count(key));
    if (key->type == RB_TYPE_BOUND)
        return rb_rng_below(rng, 3) == 0 ? rb_bits_of_float(USUAL_CLIP) : 0;
    const uint64_t is_other = rb_rng_below(rng, 2);
    if (key->index == RB_KEY_PROJ)
        return is_other * (c->problem.hidden / 2);
    if (key->type != RB_TYPE_SIZE)
        return is_other;
    const uint64_t factor = key->index == RB_KEY_LAYERS || key->index == RB_KEY_SEQ ? 3 : 5;
    return rb_key_get(key, c).number * (is_other ? factor : 1);
}

/* Tries combinations of all keys but those that define the form. */
static bool combine_options(struct rb_trial *trial) {
    const rb_keys fixed =
        RB_KEY_BIT(RB_KEY_MODE) | RB_KEY_BIT(RB_KEY_PASS) | RB_KEY_BIT(RB_KEY_DTYPE) |
        (trial->c.problem.hidden > GROWTH ? RB_KEY_BIT(RB_KEY_INPUT) | RB_KEY_BIT(RB_KEY_HIDDEN)
                                          : 0);
    struct rb_rng rng = rb_rng_new(trial->settings.seed, trial->c.problem.mode);
    for (size_t combination = 0; combination < COMBINATIONS; combination++) {
        struct rb_case c = rb_resized(trial->c, 1, 1);
        for (enum rb_key_index index = 0; index < RB_KEY_DATA; index++) {
            const struct rb_key *key = rb_key_at(index);
            struct rb_case next = c;
            rb_key_set(key, &next, (struct rb_value){.number = draw_option(key, &c, &rng)});
            if (!(fixed & RB_KEY_BIT(index)) && rb_case_conflict(&next) == NULL &&
                rb_trial_claims(trial, &next))
                c = next;
        }
        if (!step_reshaped(trial, c))
            return false;
    }
    return true;
}

/* Large weights are often packed one way for a single row, and another way for more. */
static bool change_batch(struct rb_trial *trial) {
    const struct rb_case c = trial->c;
    return step_reshaped(trial, rb_resized(c, c.problem.seq, c.problem.batch > 1 ? 1 : 2)) &&
           step_reshaped(trial, c);
}

static bool change_shapes(struct rb_trial *trial) {
    const struct rb_case c = trial->c;
    const size_t seq = c.problem.seq, batch = c.problem.batch;
    const struct rb_case shapes[] = {
        rb_resized(c, seq, 1),
        c,
        rb_resized(c, batch, seq), /* The same number of tokens, there and back. */
        c,
        rb_resized(c, MIN(seq, 2), batch + 16),
        rb_resized(c, 2 * seq + 1, batch),
        rb_resized(c, 1, batch),
        rb_resized(c, 1, 1), /* One frame of a stream often has code of its own. */
        c,
        with_options_flipped(trial),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (!step_reshaped(trial, shapes[i]))
            return false;
    /* A plan that was kept may hold weights of its own. */
    struct rb_check_step step = {.c = rb_resized(c, seq, batch + 1), .recipe.weights_draw = 1};
    step.doing = "with new weights and one more row";
    if (!rb_trial_step(trial, &step))
        return false;
    step.c = c;
    step.doing = "back in an earlier plan, with weights that changed since";
    return rb_trial_step(trial, &step);
}

const struct rb_check rb_shapes_check = {"shapes",
                                         "growing and shrinking shapes in one context",
                                         change_batch,
                                         {{change_shapes, rb_small_form, true},
                                          {change_network, rb_tiny_form},
                                          {grow_each_size, rb_tiny_form}}};

const struct rb_check rb_options_check = {"options", "combinations of options that no case has",
                                          .of_kernel = {{combine_options, rb_bare_form}}};
