#include "check/numbers.h"

#include "arena/verify.h"
#include "check/rounding.h"

enum { SORTED_STEPS = 5, SORTED_ROWS = 35 };

/* Seeded data stands for any, so other data may take its place. A tensor file's does not. */
static bool retry_with_balanced_data(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "with data=balanced");
    step.c.data = RB_DATA_BALANCED;
    trial->judgement = (struct rb_judgement){0};
    trial->note = "its own data is ill-conditioned or vacuous, so it was judged on data=balanced";
    return rb_trial_step(trial, &step);
}

static bool judge_own_data(struct rb_trial *trial) {
    const bool passed = rb_trial_step_as(trial, trial->c, NULL);
    if (!passed && !rb_judgement_failed(&trial->judgement))
        return false;
    if (trial->judgement.parts > 0 && !rb_judgement_is_ill_conditioned(&trial->judgement))
        trial->errors = rb_arena_errors(trial->session->arena, trial->loaded, RB_Y);
    if (!passed)
        rb_suggest_math(trial);
    return passed;
}

bool rb_check_values(struct rb_trial *trial) {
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
    struct rb_step zeros = rb_plain_step(trial, "with initial states of zeros");
    zeros.own_file = zeros.c.problem.state = true;
    return p->pass == RB_INFER || p->state || trial->c.file_words != NULL ||
           rb_trial_step(trial, &zeros);
}

bool rb_check_saturation(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "with data=saturated");
    step.c.data = RB_DATA_SATURATED;
    step.c.problem.bias = true;
    /* A narrow case has too few units to meet every offset in one draw. */
    const uint32_t draws = trial->c.problem.hidden < 16 && !trial->brief ? 3 : 1;
    for (; step.recipe.weights_draw < draws; step.recipe.weights_draw++)
        if (!rb_trial_step(trial, &step))
            return false;
    return true;
}

bool rb_check_sparse(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "with zero states, and zeros and outliers in x");
    step.recipe.sparse = true;
    /* After dense data, since a shortcut for zeros may leave old values behind. */
    return rb_trial_begin(trial) && rb_trial_step(trial, &step);
}

/* Lengths that fall but for one rise, before row `rise`; with 0, they only fall. */
static bool step_nearly_sorted(struct rb_trial *trial, size_t rise) {
    struct rb_step step = {.c = rb_resized(trial->c, SORTED_STEPS, SORTED_ROWS)};
    g_autoptr(GString) lengths = g_string_new(NULL);
    for (size_t row = 0; row < SORTED_ROWS; row++) {
        const size_t place = (row + SORTED_ROWS - rise) % SORTED_ROWS;
        g_string_append_printf(lengths, ":%zu", SORTED_STEPS - place * SORTED_STEPS / SORTED_ROWS);
    }
    step.c.problem.lengths = true;
    step.c.row_lengths = rb_intern(lengths->str + 1);
    step.doing = rb_intern_printf("with seq=%d lengths=%s", SORTED_STEPS, step.c.row_lengths);
    return rb_trial_step(trial, &step);
}

static bool step_all_of_length(struct rb_trial *trial, size_t steps) {
    struct rb_step step = {.c = rb_resized(trial->c, SORTED_STEPS, 3)};
    step.c.problem.lengths = true;
    step.c.row_lengths = rb_intern_printf("%zu:%zu:%zu", steps, steps, steps);
    step.doing = rb_intern_printf("with seq=%d lengths=%s", SORTED_STEPS, step.c.row_lengths);
    return rb_trial_step(trial, &step);
}

/* Kernels have short cuts for sorted and for equal lengths, and test for them block by block. */
static bool check_orders(struct rb_trial *trial) {
    static const size_t rises[] = {0, 1, 4, 8, 16, 32, SORTED_ROWS - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(rises); i++)
        if (!step_nearly_sorted(trial, rises[i]))
            return false;
    return step_all_of_length(trial, SORTED_STEPS) && step_all_of_length(trial, 2) &&
           step_all_of_length(trial, 0);
}

bool rb_check_padding(struct rb_trial *trial) {
    const size_t seq = trial->c.problem.seq;
    struct rb_step step = {.c = rb_resized(trial->c, seq + 2, 4)};
    step.c.problem.lengths = true;
    /* Unsorted, with no full row; then other lengths under the same plan. */
    const char *const lengths[] = {rb_intern_printf("1:%zu:0:%zu", seq + 1, seq),
                                   rb_intern_printf("%zu:0:%zu:1", seq + 2, seq + 2)};
    for (size_t i = 0; i < (trial->brief ? 1 : G_N_ELEMENTS(lengths)); i++) {
        step.c.row_lengths = lengths[i];
        step.doing = rb_intern_printf("with seq=%zu lengths=%s", seq + 2, lengths[i]);
        if (!rb_trial_step(trial, &step))
            return false;
    }
    /* A kernel sorts and groups the rows of a larger batch in other ways. */
    struct rb_case ragged = trial->c;
    ragged.problem.lengths = true;
    if (!trial->c.problem.lengths && ragged.problem.batch > step.c.problem.batch &&
        !rb_trial_step_as(trial, ragged, "with lengths=ragged"))
        return false;
    return trial->brief || (rb_trial_close(trial, NULL) &&
                            rb_trial_once(trial, "orders", rb_typical(ragged), check_orders));
}
