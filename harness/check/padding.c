/* Checks that rows stay apart: short rows from their padding, and sound rows from one of NaN. */
#include "check/checks.h"

enum { SORTED_STEPS = 5, SORTED_ROWS = 35 };

/* Calls with lengths that fall, but for one rise before row `rise`. With 0 they only fall. */
static bool step_nearly_sorted(struct rb_trial *trial, size_t rise) {
    struct rb_check_step step = {.c = rb_resized(trial->c, SORTED_STEPS, SORTED_ROWS)};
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
    struct rb_check_step step = {.c = rb_resized(trial->c, SORTED_STEPS, 3)};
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

/* Four rows in no order, one of them empty and none full. */
static struct rb_case with_short_rows(struct rb_case c) {
    const size_t seq = c.problem.seq;
    c = rb_resized(c, seq + 2, 4);
    c.problem.lengths = true;
    c.row_lengths = rb_intern_printf("1:%zu:0:%zu", seq + 1, seq);
    return c;
}

static bool step_with_lengths(struct rb_trial *trial, struct rb_case c) {
    return rb_trial_step_as(
        trial, c, rb_intern_printf("with seq=%zu lengths=%s", c.problem.seq, c.row_lengths));
}

static bool check_short_rows(struct rb_trial *trial) {
    const struct rb_case few = with_short_rows(trial->c);
    /* A kernel sorts and groups the rows of a larger batch in other ways. */
    struct rb_case ragged = trial->c;
    ragged.problem.lengths = true;
    return step_with_lengths(trial, few) &&
           (trial->c.problem.lengths || ragged.problem.batch <= few.problem.batch ||
            rb_trial_step_as(trial, ragged, "with lengths=ragged"));
}

static bool change_lengths_under_one_plan(struct rb_trial *trial) {
    const struct rb_case first = with_short_rows(trial->c);
    struct rb_case second = first;
    second.row_lengths = rb_intern_printf("%zu:0:%zu:1", first.problem.seq, first.problem.seq);
    return step_with_lengths(trial, first) && step_with_lengths(trial, second);
}

const struct rb_check rb_padding_check = {
    "padding",
    "short and empty rows, with noise past their ends",
    check_short_rows,
    {{change_lengths_under_one_plan, rb_small_form, true}, {check_orders, rb_tiny_form}}};

static bool step_poisoned(struct rb_trial *trial, struct rb_case c, struct rb_poison poison) {
    const char *value = poison.infinite ? "infinities" : "NaN";
    struct rb_check_step step = {.c = c, .recipe.poison = poison};
    if (poison.place == RB_POISON_ROW)
        step.doing =
            rb_intern_printf("with %s in row %zu of %zu", value, poison.row, c.problem.batch);
    else
        step.doing = rb_intern_printf("with %s in the padding", value);
    return rb_trial_step(trial, &step);
}

/* At least three rows, so that the middle one has a neighbour on each side. */
static struct rb_case with_three_rows(struct rb_case c) {
    return rb_resized(c, c.problem.seq, MAX(c.problem.batch, 3));
}

static struct rb_case with_padding(struct rb_case c) {
    return c.problem.lengths && c.problem.seq > 1 ? c : with_short_rows(c);
}

static bool poison_middle_row(struct rb_trial *trial, struct rb_case c) {
    return step_poisoned(trial, c, (struct rb_poison){RB_POISON_ROW, c.problem.batch / 2}) &&
           rb_trial_step_as(trial, c, "in the call after one with NaN");
}

static bool poison_with_nan(struct rb_trial *trial) {
    return poison_middle_row(trial, with_three_rows(trial->c)) &&
           step_poisoned(trial, with_padding(trial->c), (struct rb_poison){RB_POISON_PADDING});
}

static bool poison_everywhere(struct rb_trial *trial) {
    const struct rb_case c = with_three_rows(trial->c);
    const size_t batch = c.problem.batch;
    /* A smaller call leaves the end of the scratch as it was, and shorter rows leave more. */
    struct rb_case smaller = rb_resized(c, c.problem.seq, batch - 1), ragged = c;
    ragged.problem.lengths = true;
    /* A single row takes a path of its own, where only the next call can show anything. */
    return (trial->c.problem.batch > 1 || poison_middle_row(trial, trial->c)) &&
           step_poisoned(trial, c, (struct rb_poison){RB_POISON_ROW, 0, .infinite = true}) &&
           step_poisoned(trial, c, (struct rb_poison){RB_POISON_ROW, batch - 1}) &&
           rb_trial_step_as(trial, smaller, "with one row fewer, after NaN in that row") &&
           rb_trial_step_as(trial, ragged, "with lengths, after a call with NaN") &&
           step_poisoned(trial, with_padding(trial->c),
                         (struct rb_poison){RB_POISON_PADDING, .infinite = true});
}

static bool if_nonfinite(const struct rb_trial *trial, const char **note) {
    if (trial->c.problem.dtype == RB_I8)
        return false;
    *note = "the plugin does not claim RB_FEATURE_NONFINITE";
    return (trial->plugin->features & RB_FEATURE_NONFINITE) != 0;
}

const struct rb_check rb_nonfinite_check = {"nonfinite",
                                            "NaN and infinity stay in their row, or in the padding",
                                            poison_with_nan,
                                            {{poison_everywhere, rb_small_form, true}},
                                            .applies = if_nonfinite};
