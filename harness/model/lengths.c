/* How many steps each row of a batch has. */
#include "base/size.h"
#include "model/case.h"
#include "model/ragged.h"

static uint64_t take_row(const char **cursor) {
    char *end = NULL;
    const uint64_t steps = g_ascii_strtoull(*cursor, &end, 10);
    *cursor = *end == ':' ? end + 1 : "";
    return steps;
}

struct rb_row_lengths_summary rb_row_lengths_summary(const char *row_lengths) {
    struct rb_row_lengths_summary summary = {0};
    for (; *row_lengths != '\0'; summary.rows++) {
        const uint64_t steps = take_row(&row_lengths);
        summary.longest = MAX(summary.longest, steps);
        summary.tokens += steps;
    }
    return summary;
}

uint64_t rb_case_most_tokens(const struct rb_case *c) {
    return c->row_lengths != NULL ? rb_row_lengths_summary(c->row_lengths).tokens
                                  : rb_size_product(c->problem.seq, c->problem.batch);
}

int32_t *rb_case_lengths(const struct rb_case *c, uint64_t seed) {
    const struct rb_problem *p = &c->problem;
    int32_t *lengths = g_new(int32_t, p->batch);
    const char *cursor = c->row_lengths;
    if (cursor == NULL && p->lengths)
        rb_draw_ragged(lengths, p->seq, p->batch, seed);
    else
        for (size_t row = 0; row < p->batch; row++)
            lengths[row] = (int32_t)(cursor != NULL ? take_row(&cursor) : p->seq);
    return lengths;
}
