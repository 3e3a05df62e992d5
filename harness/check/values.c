/* Checks of the numbers that a kernel gives on ordinary data. */
#include "arena/verify.h"
#include "check/checks.h"

/* Seeded data is only an example, so other data may replace it. A tensor file's data may not. */
static bool retry_with_balanced_data(struct rb_trial *trial) {
    struct rb_check_step step = rb_plain_step(trial, "with data=balanced");
    step.c.data = RB_DATA_BALANCED;
    trial->judgement = (struct rb_judgement){0};
    trial->note = "its own data is ill-conditioned or vacuous, so it was judged on data=balanced";
    return rb_trial_step(trial, &step);
}

static bool judge_own_data(struct rb_trial *trial) {
    const bool passed = rb_trial_step_as(trial, trial->c, NULL);
    if (!passed && !rb_judgement_failed(&trial->judgement))
        return false;
    if (trial->plugin->reports_memory && trial->session->context.has_weights &&
        !rb_session_kernel(trial->session, &trial->kernel))
        return passed && rb_trial_expect(trial, false);
    if (trial->judgement.parts > 0 && !rb_judgement_is_ill_conditioned(&trial->judgement))
        trial->errors = rb_arena_errors(trial->session->arena, trial->loaded, RB_Y);
    return passed;
}

static bool check_values(struct rb_trial *trial) {
    if (!judge_own_data(trial))
        return false;
    if (trial->c.file == NULL) {
        const struct rb_judgement *judgement = &trial->judgement;
        const bool judged =
            !rb_judgement_is_ill_conditioned(judgement) && !rb_judgement_is_vacuous(judgement);
        return judged || retry_with_balanced_data(trial);
    }
    /* A file may expect dh0 and dc0 without giving a state, and only a state has gradients. */
    const struct rb_problem *p = &trial->c.problem;
    struct rb_check_step zeros = rb_plain_step(trial, "with initial states of zeros");
    zeros.own_file = zeros.c.problem.state = true;
    return p->pass == RB_INFER || p->state || trial->c.file_words != NULL ||
           rb_trial_step(trial, &zeros);
}

const struct rb_check rb_values_check = {"values", "every output element against the oracle",
                                         check_values};

static bool saturate(struct rb_trial *trial, uint32_t draw) {
    struct rb_check_step step = rb_plain_step(trial, "with data=saturated");
    step.c.data = RB_DATA_SATURATED;
    step.c.problem.bias = true;
    step.recipe.weights_draw = draw;
    return rb_trial_step(trial, &step);
}

static bool saturate_once(struct rb_trial *trial) {
    return saturate(trial, 0);
}

/* Repeats with other draws, since a few units do not meet every offset in one. */
static bool saturate_again(struct rb_trial *trial) {
    return saturate(trial, 1) && saturate(trial, 2) && saturate(trial, 3);
}

const struct rb_check rb_saturation_check = {"saturation",
                                             "pre-activations of up to 1e4",
                                             saturate_once,
                                             {{saturate_again, rb_cell_form, true}}};

static bool check_sparse(struct rb_trial *trial) {
    struct rb_check_step step =
        rb_plain_step(trial, "with zero states, and zeros and outliers in x");
    step.recipe.sparse = true;
    /* Dense data goes first, since a shortcut for zeros may leave old values behind. */
    return rb_trial_begin(trial) && rb_trial_step(trial, &step);
}

const struct rb_check rb_sparse_check = {"sparse", "zero states; zeros and outliers in the inputs",
                                         check_sparse};
