#include "check/variations.h"

#include "model/sizes.h"

/* Beside its products, a call takes inputs and weights that have to be drawn, activates units,
 * starts steps and binds each cell's tensors. */
#define WEIGHT_COST 1e2
#define INPUT_COST 1e3
#define UNIT_COST 4e3
#define STEP_COST 5e4
#define CELL_COST 1e6

#define SHORT_COST 3e7

enum { VECTOR = 16, WIDE_BLOCK = 64, ODD_WIDTH = 7, NARROWED_SIZE = 3 };

static double cells_of(const struct rb_problem *p) {
    return (double)(p->layers * rb_directions(p));
}

static double passes_of(const struct rb_problem *p) {
    return p->pass == RB_TRAIN ? 2 : 1;
}

/* The part of the cost that falls with seq and batch. */
static double token_cost(const struct rb_problem *p) {
    const double row =
        INPUT_COST * (double)(p->input + p->proj) + UNIT_COST * cells_of(p) * (double)p->hidden;
    const double step = STEP_COST * cells_of(p) + (double)p->batch * row;
    return rb_most_flops(p) + passes_of(p) * (double)p->seq * step;
}

double rb_call_cost(const struct rb_problem *problem) {
    return token_cost(problem) + CELL_COST * cells_of(problem) +
           WEIGHT_COST * passes_of(problem) * (double)rb_parameter_count(problem);
}

struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch) {
    if (seq != c.problem.seq || batch != c.problem.batch)
        c.file = c.row_lengths = NULL;
    c.problem.seq = seq;
    c.problem.batch = batch;
    return c;
}

/* Steps go first, since kernels choose their products by the batch. */
struct rb_case rb_cut_short(struct rb_case c) {
    const struct rb_problem *p = &c.problem;
    while (token_cost(p) > SHORT_COST && p->seq > 2)
        c = rb_resized(c, (p->seq + 1) / 2, p->batch);
    while (token_cost(p) > SHORT_COST && p->batch > 2)
        c = rb_resized(c, p->seq, (p->batch + 1) / 2);
    return c;
}

/* What is a multiple of a block or a vector stays one, for kernels that take nothing else. */
static size_t narrow_width(size_t width) {
    if (width <= 2 * VECTOR)
        return width;
    if (width % VECTOR != 0)
        return VECTOR + ODD_WIDTH;
    return width % WIDE_BLOCK == 0 ? WIDE_BLOCK : 2 * VECTOR;
}

static size_t narrow_count(size_t count) {
    return count == 1 ? 1 : NARROWED_SIZE;
}

struct rb_case rb_narrowed(struct rb_case c) {
    c = rb_resized(c, narrow_count(c.problem.seq), narrow_count(c.problem.batch));
    c.file = NULL;
    c.lifetime = 0;
    c.problem.layers = MIN(c.problem.layers, NARROWED_SIZE);
    c.problem.input = narrow_width(c.problem.input);
    c.problem.hidden = narrow_width(c.problem.hidden);
    c.problem.proj = narrow_width(c.problem.proj);
    return c;
}

struct rb_case rb_typical(struct rb_case c) {
    const struct rb_problem *p = &c.problem;
    const bool whole_vectors = p->hidden % VECTOR == 0;
    const rb_keys kept = RB_KEY_BIT(RB_KEY_DIR) | RB_KEY_BIT(RB_KEY_PASS) |
                         RB_KEY_BIT(RB_KEY_PEEPHOLE) | RB_KEY_BIT(RB_KEY_LENGTHS) |
                         rb_keys_about(RB_ABOUT_ACTIVATIONS);
    struct rb_case typical = rb_resized(rb_case_like(p, kept), 2, 2);
    struct rb_problem *t = &typical.problem;
    t->layers = MIN(p->layers, 2);
    t->hidden = whole_vectors ? narrow_width(p->hidden) : ODD_WIDTH;
    t->input = t->hidden;
    t->proj = p->proj != 0 ? t->hidden / 2 : 0;
    return typical;
}
