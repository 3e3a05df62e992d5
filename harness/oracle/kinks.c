#include "oracle/fitting.h"
#include "oracle/oracle.h"
#include "oracle/passes.h"

/* A nudge stirs the other pre-activations far less than its own, so a few passes settle it. */
#define MOST_PASSES 32
/* A narrow type's kink is so wide that a unit with more steps than this is always on it somewhere.
 */
#define MOST_ROUNDED_STEPS 48

/* The smallest change to the unit's weights that moves their product with `input` by `shift`.
 * Fails if the input is too faint for a small change to do so. */
static bool shift_product(const rb_dataset *data, const struct rb_cell *cell, enum rb_role role,
                          size_t unit, const double *input, double shift) {
    const size_t slot = rb_slot_find(data->slots, role, cell->layer, cell->direction);
    const size_t width = rb_slot_at(data->slots, slot)->dims[1];
    double squares = 0;
    for (size_t k = 0; k < width; k++)
        squares += input[k] * input[k];
    if (squares < 100 * shift * shift)
        return false;
    for (size_t k = 0; k < width; k++)
        data->inputs[slot][unit * width + k] += (float)(shift * input[k] / squares);
    rb_round_values(rb_dataset_type(data), data->inputs[slot] + unit * width, width);
    return true;
}

static size_t nudge_cell(const struct rb_network *net, const struct rb_cell *cell) {
    const size_t hidden = net->problem->hidden;
    size_t nudges = 0;
    for (size_t at = 0; at < net->steps * hidden; at++) {
        const size_t step = at / hidden, unit = at % hidden;
        const double sum = cell->inner[at];
        if (!rb_is_on_kink(cell, sum) || !rb_row_is_live(net, step / net->rows, step % net->rows))
            continue;
        const double shift = copysign(2 * cell->kink_margin, sum) - sum;
        const double *x = net->sequences[cell->layer] + step * cell->weight_ih.columns;
        nudges += shift_product(net->data, cell, RB_WEIGHT_IH, unit, x, shift) ||
                  shift_product(net->data, cell, RB_WEIGHT_HH, unit, cell->h_before + step * hidden,
                                shift);
    }
    return nudges;
}

void rb_avoid_kinks(rb_dataset *data) {
    const bool hopeless =
        rb_dataset_type(data) != RB_F32 && data->c.problem.seq * data->rows > MOST_ROUNDED_STEPS;
    if (!rb_has_kinks(&data->c.problem) || hopeless)
        return;
    size_t nudges = 1;
    for (int pass = 0; pass < MOST_PASSES && nudges > 0; pass++) {
        struct rb_network net = rb_network_new(data, NULL);
        rb_network_forward(&net);
        nudges = 0;
        for (size_t i = 0; i < net.cell_count; i++)
            nudges += nudge_cell(&net, &net.cells[i]);
        rb_network_free(&net);
    }
}
