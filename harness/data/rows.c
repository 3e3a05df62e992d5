/* Decides how many rows of a batch are distinct, and which of them each other row repeats. */
#include "data/rows.h"

#include "model/sizes.h"

/* The oracle does this many FLOPs in some tens of milliseconds. */
#define FREE_FLOPS 3e8
/* It handles this many inputs and activations in a few milliseconds. */
#define FREE_VALUES 30000
#define FEWEST_ROWS 4

size_t rb_distinct_rows(const struct rb_problem *problem, bool exhaustive) {
    const double affordable = FREE_FLOPS / rb_flops(problem, problem->seq);
    if (exhaustive || affordable >= (double)problem->batch)
        return problem->batch;
    const size_t least = CLAMP(problem->batch / 16, FEWEST_ROWS, 2 * FEWEST_ROWS);
    return MIN(problem->batch, MAX(least, (size_t)affordable));
}

size_t rb_few_distinct_rows(const struct rb_problem *problem) {
    const size_t units = problem->layers * rb_directions(problem) * problem->hidden;
    const size_t affordable = FREE_VALUES / (problem->seq * (units + problem->input));
    return MIN(rb_distinct_rows(problem, false), MAX(FEWEST_ROWS, affordable));
}

/* A kernel that mixes rows up takes a neighbour, the first row, or one a power of two away. Those
 * should hold other data. */
static unsigned resemblance(const rb_dataset *data, size_t batch_row, size_t candidate) {
    unsigned clashes = candidate == 0 ? 1 : 0;
    for (size_t distance = 1; distance <= batch_row; distance *= 2)
        if (data->row_of[batch_row - distance] == candidate)
            clashes += distance == 1 ? 8 : 2;
    return clashes;
}

static size_t least_alike(const rb_dataset *data, size_t batch_row, int32_t length,
                          struct rb_rng *rng) {
    const size_t start = rb_rng_below(rng, data->rows);
    size_t best = 0;
    unsigned fewest = G_MAXUINT;
    for (size_t i = 0; i < data->rows && fewest != 0; i++) {
        const size_t candidate = (start + i) % data->rows;
        if (data->lengths[candidate] != length)
            continue;
        const unsigned clashes = resemblance(data, batch_row, candidate);
        if (clashes < fewest) {
            fewest = clashes;
            best = candidate;
        }
    }
    return best;
}

void rb_choose_rows(rb_dataset *data, const int32_t *batch_lengths, size_t wanted,
                    struct rb_rng *rng) {
    const size_t batch = data->c.problem.batch;
    g_autofree size_t *rows_of_length = g_new0(size_t, data->c.problem.seq + 1);
    g_autofree size_t *distinct_of_length = g_new0(size_t, data->c.problem.seq + 1);
    for (size_t n = 0; n < batch; n++) {
        rows_of_length[batch_lengths[n]]++;
        data->tokens += (uint64_t)batch_lengths[n];
    }

    data->row_of = g_new0(size_t, batch);
    data->gradient_scale = g_new(float, batch);
    data->copies = g_new0(double, batch);
    data->lengths = g_new0(int32_t, batch);
    for (size_t n = 0; n < batch; n++) {
        const int32_t length = batch_lengths[n];
        if (n == 0 || distinct_of_length[length] * batch < wanted * rows_of_length[length]) {
            distinct_of_length[length]++;
            data->lengths[data->rows] = length;
            data->row_of[n] = data->rows++;
            data->gradient_scale[n] = 1;
        } else {
            data->row_of[n] = least_alike(data, n, length, rng);
            data->gradient_scale[n] = (float)(0.5 + rb_rng_unit(rng));
        }
        data->copies[data->row_of[n]] += data->gradient_scale[n];
    }
}
