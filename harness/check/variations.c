#include "check/variations.h"

#include "model/sizes.h"

/* Beside its products, a call moves bytes, activates units, starts steps and binds each cell's
 * tensors. */
#define BYTE_COST 4
#define UNIT_COST 2e3
#define STEP_COST 3e4
#define CELL_COST 2e5

#define SHORT_COST 3e7

enum { VECTOR = 16, WIDE_BLOCK = 64, NARROWED_LAYERS = 3, NARROWED_SEQ = 4, NARROWED_BATCH = 3 };

static double cells_of(const struct rb_problem *p) {
    return (double)(p->layers * rb_directions(p));
}

/* The part of the cost that falls with seq and batch. */
static double token_cost(const struct rb_problem *p) {
    const double steps = cells_of(p) * (double)p->seq * (p->pass == RB_TRAIN ? 2 : 1);
    return rb_most_flops(p) +
           steps * (STEP_COST + UNIT_COST * (double)p->batch * (double)p->hidden);
}

double rb_call_cost(const struct rb_problem *problem) {
    return token_cost(problem) + BYTE_COST * (double)rb_tensor_bytes(problem) +
           CELL_COST * cells_of(problem);
}

struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch) {
    if (seq != c.problem.seq || batch != c.problem.batch)
        c.file = c.row_lengths = NULL;
    c.problem.seq = seq;
    c.problem.batch = batch;
    return c;
}

struct rb_case rb_in_miniature(struct rb_case c) {
    c.problem.lengths = false;
    c.row_lengths = NULL;
    return rb_resized(c, MIN(c.problem.seq, 2), MIN(c.problem.batch, 2));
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

static size_t narrow_width(size_t width) {
    if (width <= WIDE_BLOCK)
        return width;
    return width % WIDE_BLOCK == 0 ? WIDE_BLOCK : VECTOR + width % VECTOR;
}

struct rb_case rb_narrowed(struct rb_case c) {
    c = rb_resized(c, MIN(c.problem.seq, NARROWED_SEQ), MIN(c.problem.batch, NARROWED_BATCH));
    c.file = NULL;
    c.problem.layers = MIN(c.problem.layers, NARROWED_LAYERS);
    c.problem.input = narrow_width(c.problem.input);
    c.problem.hidden = narrow_width(c.problem.hidden);
    c.problem.proj = narrow_width(c.problem.proj);
    return c;
}
