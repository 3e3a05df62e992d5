/* Chooses the sizes and options of each small form of a case. */
#include "check/forms.h"

/* A size that is a multiple of VECTOR stays one, for kernels that take nothing else. No two sizes
 * of a form are equal unless the case's are, so that a kernel that confuses them fails. */
enum { VECTOR = 16, ODD_HIDDEN = 19, ODD_INPUT = 21, ODD_PROJ = 9, TINY_HIDDEN = 7 };
/* Steps and rows are odd, so that whole tensors have a tail too. */
enum { STEPS = 5, ROWS = 3, LAYERS = 2 };
/* The largest team has 65 threads. */
enum { FEWEST_TO_SHARE = 17, TEAM_ROWS = 67, TEAM_HIDDEN = 37 };

struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch) {
    if (seq != c.problem.seq || batch != c.problem.batch)
        c.file = c.row_lengths = NULL;
    c.problem.seq = seq;
    c.problem.batch = batch;
    return c;
}

bool rb_has_work_for_teams(const struct rb_problem *problem) {
    return MIN(problem->batch, problem->hidden) >= FEWEST_TO_SHARE;
}

static size_t width_like(size_t width, size_t whole, size_t with_tail) {
    if (width == 0)
        return 0;
    return width % VECTOR == 0 ? whole : with_tail;
}

struct rb_case rb_small_form(struct rb_case c) {
    const struct rb_problem *own = &c.problem;
    struct rb_case form = rb_case_defaults();
    struct rb_problem *p = &form.problem;
    *p = *own;
    p->layers = MIN(own->layers, LAYERS);
    p->seq = own->seq == 1 ? 1 : STEPS;
    p->batch = own->batch == 1 ? 1 : ROWS;
    p->hidden = width_like(own->hidden, 2 * VECTOR, ODD_HIDDEN);
    p->proj = width_like(own->proj, VECTOR, ODD_PROJ);
    /* Kernels fuse layers whose inputs are all as wide. */
    const bool is_square = own->layers > 1 && own->input == rb_state_width(own);
    p->input = is_square ? rb_state_width(p) : width_like(own->input, 3 * VECTOR, ODD_INPUT);
    return form;
}

struct rb_case rb_cell_form(struct rb_case c) {
    struct rb_case form = rb_small_form(c);
    const struct rb_case plain = rb_case_defaults();
    rb_copy_keys(&form.problem, &plain.problem,
                 RB_KEY_BIT(RB_KEY_DIR) | RB_KEY_BIT(RB_KEY_BIAS) | RB_KEY_BIT(RB_KEY_STATE) |
                     RB_KEY_BIT(RB_KEY_FINAL) | RB_KEY_BIT(RB_KEY_REQ) | RB_KEY_BIT(RB_KEY_LAYOUT) |
                     RB_KEY_BIT(RB_KEY_LENGTHS) | RB_KEY_BIT(RB_KEY_LAYERS));
    form.problem.seq = STEPS;
    return rb_small_form(form);
}

struct rb_case rb_team_form(struct rb_case c) {
    struct rb_case form = rb_cell_form(c);
    if (!rb_has_work_for_teams(&c.problem))
        return form;
    form.problem.hidden = width_like(c.problem.hidden, 4 * VECTOR, TEAM_HIDDEN);
    return rb_resized(form, 2, TEAM_ROWS);
}

static struct rb_case tiny(const struct rb_problem *own, rb_keys kept) {
    struct rb_case form = rb_resized(rb_case_like(own, kept | RB_KEY_BIT(RB_KEY_PASS)), 2, 2);
    form.problem.input = form.problem.hidden = width_like(own->hidden, VECTOR, TINY_HIDDEN);
    return form;
}

struct rb_case rb_tiny_form(struct rb_case c) {
    struct rb_case form =
        tiny(&c.problem, RB_KEY_BIT(RB_KEY_DIR) | RB_KEY_BIT(RB_KEY_PEEPHOLE) |
                             RB_KEY_BIT(RB_KEY_LENGTHS) | rb_keys_about(RB_ABOUT_ACTIVATIONS));
    form.problem.layers = MIN(c.problem.layers, LAYERS);
    form.problem.proj = c.problem.proj != 0 ? form.problem.hidden / 2 : 0;
    return form;
}

struct rb_case rb_bare_form(struct rb_case c) {
    c.problem.activation = RB_TANH;
    c.problem.gate_activation = RB_SIGMOID;
    return tiny(&c.problem, 0);
}
