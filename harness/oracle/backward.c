#include <string.h>

#include "oracle/passes.h"

/* One step of a cell, backwards. `dh` and `dc` arrive as the gradients of the new state, zero for
 * rows that have ended. The step adds those of the old state to `dh_before` and `dc_before`. */
struct step {
    const double *gates, *h_before, *c_before, *inner, *attention;
    double *dattention; /* [rows]; added to. */
    struct rb_vectors dh, dc, dh_before, dc_before;
    struct rb_vectors da, du; /* Of W_ih x + b_ih and of W_hh h + b_hh. */
    struct rb_vectors scratch;
};

/* What a cell's steps leave behind for its parameters' gradients, [seq][rows][...]. */
struct trail {
    double *da, *du, *dh;
    double *dattention; /* Summed over all cells. */
    double *repeats;    /* How much each step counts in the batch; 0 for padding. */
};

static double sigmoid_slope(double value) {
    return value * (1 - value);
}

static double tanh_slope(struct rb_noise *noise, double value) {
    return 1 - rb_rounded(noise, value * value);
}

static void back_rnn(const struct rb_network *net, const struct rb_cell *cell,
                     const struct step *step) {
    for (size_t at = 0; at < net->rows * net->gate_width; at++) {
        /* Under noise, a sign that fp32 could get either way goes the other way. */
        const double sum = step->inner[at];
        const bool may_underflow = sum != 0 && fabs(sum) < RB_NEGLIGIBLE;
        const bool flipped = net->noise != NULL && (rb_is_on_kink(cell, sum) || may_underflow);
        const double slope = net->kind->relu ? (double)((sum > 0) != flipped)
                                             : tanh_slope(net->noise, step->gates[at]);
        step->da.values[at] = step->du.values[at] = step->dh.values[at] * slope;
    }
    rb_add_transposed_product(net->noise, step->dh_before, cell->weight_hh, step->du);
}

static void back_lstm(const struct rb_network *net, const struct rb_cell *cell,
                      const struct step *step) {
    const size_t hidden = net->problem->hidden;
    struct rb_noise *noise = net->noise;
    const double *d_output = step->dh.values, *gates = step->gates;
    if (net->problem->proj != 0) {
        rb_add_transposed_product(noise, step->scratch, cell->weight_hr, step->dh);
        d_output = step->scratch.values;
    }
    double *da = step->da.values;
    for (size_t at = 0; at < net->rows * hidden; at++) {
        const size_t unit = at % hidden, i = (at - unit) * 4 + unit;
        const size_t f = i + hidden, g = f + hidden, o = g + hidden;
        const double squashed = rb_tanh(noise, step->inner[at]);
        da[o] = d_output[at] * squashed * sigmoid_slope(gates[o]);
        const double dc = rb_rounded(noise, step->dc.values[at]) +
                          d_output[at] * gates[o] * tanh_slope(noise, squashed) +
                          da[o] * rb_peephole(net, cell, 2, unit);
        da[i] = dc * gates[g] * sigmoid_slope(gates[i]);
        da[f] = dc * step->c_before[at] * sigmoid_slope(gates[f]);
        da[g] = dc * gates[i] * tanh_slope(noise, gates[g]);
        step->dc_before.values[at] += dc * gates[f] + da[i] * rb_peephole(net, cell, 0, unit) +
                                      da[f] * rb_peephole(net, cell, 1, unit);
    }
    memcpy(step->du.values, da, net->rows * net->gate_width * sizeof(double));
    rb_add_transposed_product(noise, step->dh_before, cell->weight_hh, step->du);
}

static void back_gru(const struct rb_network *net, const struct rb_cell *cell,
                     const struct step *step) {
    const size_t hidden = net->problem->hidden;
    const bool classic = net->kind->resets_state;
    const double *gates = step->gates;
    double *da = step->da.values, *du = step->du.values;
    for (size_t at = 0; at < net->rows * hidden; at++) {
        const size_t r = at / hidden * 2 * hidden + at, z = r + hidden, n = z + hidden;
        const double dh = step->dh.values[at];
        const double unattended = 1 - step->attention[at / hidden], kept = unattended * gates[z];
        const double d_kept = dh * (step->h_before[at] - gates[n]);
        step->dattention[at / hidden] -= d_kept * gates[z];
        da[z] = du[z] = d_kept * unattended * sigmoid_slope(gates[z]);
        da[n] = dh * (1 - kept) * tanh_slope(net->noise, gates[n]);
        du[n] = classic ? da[n] : da[n] * gates[r];
        step->dh_before.values[at] += dh * kept;
    }
    rb_add_transposed_product(net->noise, step->scratch,
                              rb_rows_of(cell->weight_hh, 2 * hidden, hidden),
                              rb_from_unit(step->du, 2 * hidden));
    for (size_t at = 0; at < net->rows * hidden; at++) {
        const size_t r = at / hidden * 2 * hidden + at, n = r + 2 * hidden;
        const double through_n = step->scratch.values[at];
        const double dr = classic ? through_n * step->h_before[at] : da[n] * step->inner[at];
        da[r] = du[r] = dr * sigmoid_slope(gates[r]);
        step->dh_before.values[at] += classic ? through_n * gates[r] : through_n;
    }
    rb_add_transposed_product(net->noise, step->dh_before,
                              rb_rows_of(cell->weight_hh, 0, 2 * hidden), step->du);
}

static void (*const steps_back[])(const struct rb_network *, const struct rb_cell *,
                                  const struct step *) = {
    [RB_FAMILY_RNN] = back_rnn, [RB_FAMILY_LSTM] = back_lstm, [RB_FAMILY_GRU] = back_gru};

/* Live rows pass their gradient through the step; the others keep it as it is. */
static void move_live_rows(const struct rb_network *net, size_t time, struct rb_vectors to,
                           struct rb_vectors from) {
    for (size_t at = 0; at < to.count * to.stride; at++) {
        to.values[at] = rb_row_is_live(net, time, at / to.stride) ? from.values[at] : 0;
        from.values[at] -= to.values[at];
    }
}

static void walk_back(const struct rb_network *net, const struct rb_cell *cell,
                      const struct trail *trail, const double *dy, struct rb_vectors dh,
                      struct rb_vectors dc) {
    const struct rb_problem *p = net->problem;
    const size_t hidden = p->hidden, state = net->state_width;
    g_autofree double *buffers = g_new(double, 2 * net->rows * hidden);
    for (size_t nth = p->seq; nth-- > 0;) {
        const size_t time = rb_cell_time(net, cell, nth), first = time * net->rows;
        memset(buffers, 0, 2 * net->rows * hidden * sizeof(double));
        const struct step step = {
            .gates = cell->gates + first * net->gate_width,
            .h_before = cell->h_before + first * state,
            .c_before = cell->c_before + first * hidden,
            .inner = cell->inner + first * hidden,
            .attention = net->attention + first,
            .dattention = trail->dattention + first,
            .dh = rb_step_of(net, trail->dh, time, state),
            .dc = rb_step_of(net, buffers, 0, hidden),
            .dh_before = dh,
            .dc_before = dc,
            .da = rb_step_of(net, trail->da, time, net->gate_width),
            .du = rb_step_of(net, trail->du, time, net->gate_width),
            .scratch = rb_step_of(net, buffers, 1, hidden),
        };
        move_live_rows(net, time, step.dh, dh);
        move_live_rows(net, time, step.dc, dc);
        for (size_t row = 0; row < net->rows; row++) {
            if (!rb_row_is_live(net, time, row))
                continue;
            trail->repeats[first + row] = net->data->copies[row];
            const double *from =
                dy + (first + row) * rb_output_width(p) + rb_cell_output_offset(net, cell);
            double *to = step.dh.values + row * state;
            for (size_t unit = 0; unit < state; unit++)
                to[unit] = rb_rounded(net->noise, to[unit]) + rb_rounded(net->noise, from[unit]);
        }

        steps_back[net->kind->family](net, cell, &step);
        rb_all_narrowly(net->noise, step.da.values, net->rows * net->gate_width);
        rb_all_narrowly(net->noise, step.du.values, net->rows * net->gate_width);
    }
}

static struct rb_vectors all_steps(const struct rb_network *net, double *values, size_t width) {
    return (struct rb_vectors){values, net->steps, width};
}

static double *outer_sum(const struct rb_network *net, const struct trail *trail,
                         struct rb_vectors left, struct rb_vectors right) {
    const size_t columns = MAX(right.stride, 1);
    double *sum = g_new0(double, (left.stride * columns));
    rb_add_outer_products(net->noise, sum, left.stride, columns, left, right, trail->repeats);
    return sum;
}

static double *recurrent_gradient(const struct rb_network *net, const struct rb_cell *cell,
                                  const struct trail *trail) {
    const size_t state = net->state_width;
    const struct rb_vectors du = all_steps(net, trail->du, net->gate_width);
    double *sum = outer_sum(net, trail, du, all_steps(net, cell->h_before, state));
    if (net->kind->resets_state) {
        /* The n gate's weights met r*h, not h. */
        double *n_gate = sum + 2 * state * state;
        memset(n_gate, 0, state * state * sizeof(double));
        rb_add_outer_products(net->noise, n_gate, state, state, rb_from_unit(du, 2 * state),
                              all_steps(net, cell->inner, state), trail->repeats);
    }
    return sum;
}

static double *peephole_gradient(const struct rb_network *net, const struct rb_cell *cell,
                                 const struct trail *trail) {
    static const size_t gate_of[] = {0, 1, 3};
    const size_t hidden = net->problem->hidden;
    const struct rb_vectors da = all_steps(net, trail->da, net->gate_width);
    double *sum = g_new0(double, 3 * hidden);
    for (size_t at = 0; at < 3 * hidden; at++) {
        const size_t which = at / hidden, unit = at % hidden;
        const struct rb_vectors c =
            all_steps(net, which < 2 ? cell->c_before : cell->inner, hidden);
        rb_add_outer_products(net->noise, sum + at, 1, 1,
                              rb_from_unit(da, gate_of[which] * hidden + unit),
                              rb_from_unit(c, unit), trail->repeats);
    }
    return sum;
}

static void output_gradients(const struct rb_network *net, const struct rb_cell *cell,
                             const struct trail *trail, double **outputs) {
    double one = 1;
    const struct rb_vectors ones = all_steps(net, &one, 0);
    const struct rb_vectors da = all_steps(net, trail->da, net->gate_width);
    const struct rb_vectors du = all_steps(net, trail->du, net->gate_width);
    const struct rb_vectors x =
        all_steps(net, net->sequences[cell->layer], cell->weight_ih.columns);
    rb_network_output(net, outputs, RB_GRAD_WEIGHT_IH, cell, outer_sum(net, trail, da, x));
    rb_network_output(net, outputs, RB_GRAD_WEIGHT_HH, cell, recurrent_gradient(net, cell, trail));
    rb_network_output(net, outputs, RB_GRAD_BIAS_IH, cell, outer_sum(net, trail, da, ones));
    rb_network_output(net, outputs, RB_GRAD_BIAS_HH, cell, outer_sum(net, trail, du, ones));
    if (net->problem->proj != 0)
        rb_network_output(net, outputs, RB_GRAD_WEIGHT_HR, cell,
                          outer_sum(net, trail, all_steps(net, trail->dh, net->state_width),
                                    all_steps(net, cell->unprojected, net->problem->hidden)));
    if (net->problem->peephole)
        rb_network_output(net, outputs, RB_GRAD_WEIGHT_PEEPHOLE, cell,
                          peephole_gradient(net, cell, trail));
}

void rb_network_backward(const struct rb_network *net, double **outputs) {
    const struct rb_problem *p = net->problem;
    const size_t states = net->cell_count * net->rows;
    double *dh = rb_network_input(net, RB_DHN, states * net->state_width);
    double *dc = rb_network_input(net, RB_DCN, states * p->hidden);
    double *dy = rb_network_input(net, RB_DY, net->steps * rb_output_width(p));
    const struct trail trail = {
        .da = g_new(double, net->steps * net->gate_width),
        .du = g_new(double, net->steps * net->gate_width),
        .dh = g_new(double, net->steps * net->state_width),
        .dattention = g_new0(double, net->steps),
        .repeats = g_new0(double, net->steps),
    };

    for (size_t layer = p->layers; layer-- > 0;) {
        const size_t width = rb_input_width(p, layer);
        double *dx = g_new0(double, (net->steps * width));
        for (size_t direction = 0; direction < rb_directions(p); direction++) {
            const size_t index = layer * rb_directions(p) + direction;
            const struct rb_cell *cell = &net->cells[index];
            walk_back(net, cell, &trail, dy, rb_step_of(net, dh, index, net->state_width),
                      rb_step_of(net, dc, index, p->hidden));
            rb_add_transposed_product(net->noise, all_steps(net, dx, width), cell->weight_ih,
                                      all_steps(net, trail.da, net->gate_width));
            output_gradients(net, cell, &trail, outputs);
        }
        rb_all_narrowly(net->noise, dx, net->steps * width);
        g_free(dy);
        dy = dx;
    }
    rb_all_narrowly(net->noise, dh, states * net->state_width);
    rb_all_narrowly(net->noise, dc, states * p->hidden);
    rb_all_narrowly(net->noise, trail.dattention, net->steps);
    rb_network_output(net, outputs, RB_DX, NULL, dy);
    rb_network_output(net, outputs, RB_DH0, NULL, dh);
    rb_network_output(net, outputs, RB_DC0, NULL, dc);
    rb_network_output(net, outputs, RB_DATTENTION, NULL, trail.dattention);
    g_free(trail.da);
    g_free(trail.du);
    g_free(trail.dh);
    g_free(trail.repeats);
}
