/* Checks with each tensor far from its usual scale, or full of zeros. */
#include "check/checks.h"
#include "data/edits.h"

/* Powers of two: what trained weights reach; past fp16; past int32; where squares leave fp32. */
enum { NEAR = 5, FAR = 20, FARTHER = 40, FARTHEST = 70 };

/* An edit, and the largest case on which its result is still well conditioned. */
struct variation {
    struct rb_edit edit;
    size_t most_seq, most_layers; /* 0 means no limit. */
    bool forward_only;
    const char *doing;
};

struct role_group {
    const char *name;
    rb_role_set roles;
};

static void add(GArray *variations, struct variation variation) {
    g_array_append_val(variations, variation);
}

/* Each tensor that the problem takes, then the kinds of tensor that have more than one. */
static GArray *groups_of(const struct rb_problem *problem) {
    const rb_role_set inputs = rb_roles_of_kind(RB_KIND_INPUT);
    const rb_role_set parameters = rb_roles_of_kind(RB_KIND_PARAMETER);
    const rb_role_set gradients = rb_roles_of_kind(RB_KIND_BACKWARD_INPUT);
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct role_group));
    rb_role_set present = 0;
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++) {
        const struct role_group group = {rb_role_facts(role).name, RB_ROLE_BIT(role)};
        if (rb_has_role(problem, role) && (group.roles & (inputs | parameters | gradients))) {
            g_array_append_val(groups, group);
            present |= group.roles;
        }
    }
    const struct role_group kinds[] = {
        {"all weights", rb_weight_roles()},
        {"all inputs and biases", inputs | (parameters & ~rb_weight_roles())},
        {"all incoming gradients", gradients},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].roles & present)
            g_array_append_val(groups, kinds[i]);
    return groups;
}

/* Limits the exponent to the range of the problem's type. */
static int fitted(const struct rb_problem *problem, int exponent) {
    return rb_fitting_exponent(rb_precision_of(problem->dtype, 0), exponent);
}

static void add_balanced(GArray *variations, struct variation variation, int exponent,
                         const char *what) {
    variation.edit.exponent = exponent;
    variation.doing = rb_intern_printf(
        "with %s 2^%d, and the weights that follow divided by as much", what, exponent);
    add(variations, variation);
}

static void add_scaled(GArray *variations, struct role_group group, int exponent) {
    struct variation variation = {{RB_SCALE_ROLES, exponent, group.roles},
                                  .doing =
                                      rb_intern_printf("with %s times 2^%d", group.name, exponent)};
    /* Backward is linear in its inputs. Anything else that grows saturates the gates, and their
     * rounding then grows by the same factor in every step and layer. */
    const bool linear = (group.roles & ~rb_roles_of_kind(RB_KIND_BACKWARD_INPUT)) == 0;
    if (exponent > 0 && !linear) {
        variation.most_seq = 2;
        variation.most_layers = exponent > NEAR ? 1 : 2;
        variation.forward_only = exponent > FAR;
    }
    add(variations, variation);
}

/* `sign` is 1 for large factors and -1 for small ones. */
static void add_scalings(GArray *variations, const struct rb_problem *problem, int sign) {
    static const int exponents[] = {NEAR * 2, FAR, FARTHEST};
    for (size_t i = 0; i < G_N_ELEMENTS(exponents); i++) {
        const int exponent = fitted(problem, sign * exponents[i]);
        const int bounded = CLAMP(exponent, -FARTHER, FARTHER);
        add_balanced(variations, (struct variation){{RB_SCALE_INPUT}}, exponent, "x times");
        if (problem->proj != 0)
            add_balanced(variations, (struct variation){{RB_SCALE_PROJECTION}}, bounded,
                         "weight_hr and h0 times");
        if (problem->state)
            add_balanced(variations,
                         (struct variation){{RB_SCALE_STATE}, .most_seq = 1, .most_layers = 1},
                         bounded, "h0 times");
    }
    add_balanced(variations, (struct variation){{RB_SCALE_CHANNELS}}, fitted(problem, sign * FAR),
                 "each channel of x times a factor of its own, as far as");

    g_autoptr(GArray) groups = groups_of(problem);
    for (size_t i = 0; i < groups->len; i++) {
        const struct role_group group = g_array_index(groups, struct role_group, i);
        const bool incoming = (group.roles & rb_roles_of_kind(RB_KIND_BACKWARD_INPUT)) != 0;
        add_scaled(variations, group, fitted(problem, sign > 0 ? NEAR : -2 * NEAR));
        if (fitted(problem, FAR) != FAR)
            continue;
        add_scaled(variations, group, sign * FAR);
        add_scaled(variations, group, sign * (incoming || sign < 0 ? FARTHEST : FARTHER));
    }
}

static void add_zeroings(GArray *variations, const struct rb_problem *problem) {
    static const struct {
        enum rb_edit_kind kind;
        const char *words;
    } patterns[] = {
        {RB_ZERO_ALL, "nothing but zeros in"},
        {RB_ZERO_ROWS, "rows of zeros in"},
        {RB_ZERO_COLUMNS, "columns of zeros in"},
        {RB_ZERO_BLOCKS, "blocks of zeros in"},
        {RB_ZERO_MOST, "15 zeros in 16 values of"},
        {RB_ZERO_EARLY, "zeros up to the last step or row of"},
        {RB_ZERO_LATE, "zeros after the first step or row of"},
    };
    g_autoptr(GArray) groups = groups_of(problem);
    for (size_t i = 0; i < groups->len; i++) {
        const struct role_group group = g_array_index(groups, struct role_group, i);
        for (size_t k = 0; k < G_N_ELEMENTS(patterns); k++)
            add(variations, (struct variation){{patterns[k].kind, .roles = group.roles},
                                               .doing = rb_intern_printf(
                                                   "with %s %s", patterns[k].words, group.name)});
        /* A pass that skips zeros has to look at every gradient that comes in. */
        const rb_role_set others = rb_roles_of_kind(RB_KIND_BACKWARD_INPUT) & ~group.roles;
        if (others != 0 && (group.roles & rb_roles_of_kind(RB_KIND_BACKWARD_INPUT)))
            add(variations,
                (struct variation){
                    {RB_ZERO_ALL, .roles = others},
                    .doing = rb_intern_printf("with no incoming gradient but %s", group.name)});
    }
}

static bool try_variation(struct rb_trial *trial, struct rb_case c,
                          const struct variation *variation) {
    struct rb_check_step step = {.doing = variation->doing, .c = c, .recipe.edit = variation->edit};
    struct rb_problem *p = &step.c.problem;
    step.c.data = RB_DATA_NORMAL;
    if (variation->most_seq != 0)
        step.c = rb_resized(step.c, MIN(p->seq, variation->most_seq), p->batch);
    if (variation->most_layers != 0)
        p->layers = MIN(p->layers, variation->most_layers);
    if (variation->forward_only)
        p->pass = RB_INFER;
    return rb_trial_step(trial, &step);
}

static bool try_all(struct rb_trial *trial, const GArray *variations) {
    for (size_t i = 0; i < variations->len; i++) {
        rb_datasets_trim(trial->datasets);
        if (!try_variation(trial, trial->c, &g_array_index(variations, struct variation, i)))
            return false;
    }
    return true;
}

static bool step_with_data(struct rb_trial *trial, enum rb_data data) {
    struct rb_case c = trial->c;
    c.data = data;
    return rb_trial_step_as(
        trial, c,
        rb_intern_printf("with data=%s", rb_choice_name(rb_key_at(RB_KEY_DATA), data).text));
}

static bool scale_each_tensor(struct rb_trial *trial, int sign) {
    g_autoptr(GArray) variations = g_array_new(FALSE, FALSE, sizeof(struct variation));
    add_scalings(variations, &trial->c.problem, sign);
    return try_all(trial, variations);
}

static bool scale_case(struct rb_trial *trial) {
    const enum rb_data data = trial->c.data;
    if (data == RB_DATA_LARGE || data == RB_DATA_SMALL)
        return scale_each_tensor(trial, data == RB_DATA_LARGE ? 1 : -1);
    return step_with_data(trial, RB_DATA_LARGE);
}

static bool scale_both_ways(struct rb_trial *trial) {
    return step_with_data(trial, RB_DATA_SMALL) && scale_each_tensor(trial, 1) &&
           scale_each_tensor(trial, -1);
}

const struct rb_check rb_scales_check = {"scales",
                                         "each tensor scaled far up and far down",
                                         scale_case,
                                         {{scale_both_ways, rb_cell_form, true}}};

/* Dense data comes first, since a shortcut for zeros may leave old values behind. It comes last
 * too, since weights that were zero may have been dropped for good. */
static bool zero_each_tensor(struct rb_trial *trial) {
    g_autoptr(GArray) variations = g_array_new(FALSE, FALSE, sizeof(struct variation));
    add_zeroings(variations, &trial->c.problem);
    return rb_trial_begin(trial) && try_all(trial, variations) &&
           rb_trial_step_as(trial, trial->c, "after calls with zeros");
}

static bool prune_case(struct rb_trial *trial) {
    if (trial->c.data == RB_DATA_PRUNED)
        return zero_each_tensor(trial);
    return rb_trial_begin(trial) && step_with_data(trial, RB_DATA_PRUNED);
}

const struct rb_check rb_zeros_check = {"zeros",
                                        "rows, columns and blocks of zeros in each tensor",
                                        prune_case,
                                        {{zero_each_tensor, rb_cell_form, true}}};
