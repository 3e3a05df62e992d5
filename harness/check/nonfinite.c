#include "check/nonfinite.h"

/* A row with a neighbour on each side. */
enum { FEWEST_ROWS = 3 };

static bool step_poisoned(struct rb_trial *trial, struct rb_case c, struct rb_poison poison) {
    const char *value = poison.infinite ? "infinities" : "NaN";
    struct rb_step step = {.c = c, .recipe.poison = poison};
    if (poison.place == RB_POISON_ROW)
        step.doing =
            rb_intern_printf("with %s in row %zu of %zu", value, poison.row, c.problem.batch);
    else
        step.doing = rb_intern_printf("with %s in the padding", value);
    return rb_trial_step(trial, &step);
}

static bool check_rows(struct rb_trial *trial, struct rb_case c) {
    const size_t batch = c.problem.batch;
    if (!step_poisoned(trial, c, (struct rb_poison){RB_POISON_ROW, batch / 2}) ||
        !rb_trial_step_as(trial, c, "in the call after one with NaN"))
        return false;
    if (trial->brief)
        return true;
    /* A smaller call leaves the end of the scratch as it was, and shorter rows leave more. */
    struct rb_case smaller = rb_resized(c, c.problem.seq, batch - 1), ragged = c;
    ragged.problem.lengths = true;
    return step_poisoned(trial, c, (struct rb_poison){RB_POISON_ROW, 0, .infinite = true}) &&
           step_poisoned(trial, c, (struct rb_poison){RB_POISON_ROW, batch - 1}) &&
           rb_trial_step_as(trial, smaller, "with one row fewer, after NaN in that row") &&
           rb_trial_step_as(trial, ragged, "with lengths, after a call with NaN");
}

static bool check_padding(struct rb_trial *trial, struct rb_case c) {
    if (!c.problem.lengths || c.problem.seq == 1) {
        const size_t seq = c.problem.seq;
        c = rb_resized(c, seq + 2, 4);
        c.problem.lengths = true;
        c.row_lengths = rb_intern_printf("1:%zu:0:%zu", seq + 1, seq);
    }
    return step_poisoned(trial, c, (struct rb_poison){RB_POISON_PADDING}) &&
           (trial->brief ||
            step_poisoned(trial, c, (struct rb_poison){RB_POISON_PADDING, .infinite = true}));
}

/* A single row takes a path of its own, where only the next call can show anything. */
static bool check_single_row(struct rb_trial *trial) {
    return trial->brief || trial->c.problem.batch > 1 ||
           (step_poisoned(trial, trial->c, (struct rb_poison){RB_POISON_ROW, 0}) &&
            rb_trial_step_as(trial, trial->c, "in the call after one with NaN"));
}

bool rb_check_nonfinite(struct rb_trial *trial) {
    const struct rb_problem *p = &trial->c.problem;
    return check_single_row(trial) &&
           check_rows(trial, rb_resized(trial->c, p->seq, MAX(p->batch, FEWEST_ROWS))) &&
           check_padding(trial, trial->c);
}
