#include <string.h>

#include "oracle/passes.h"
#include "oracle/tolerance.h"

enum { FEW_UNITS = 4096, KINK_UNITS = 8 };

/* One step of a cell. `gates` comes in as W_ih x + b_ih, `recurrent` as b_hh. */
struct step {
    struct rb_vectors gates, recurrent, h, c, inner, unprojected;
    const double *attention; /* [rows] */
    size_t input_width;
};

static void set_to_bias(struct rb_vectors vectors, const float *bias) {
    for (size_t i = 0; i < vectors.count; i++)
        for (size_t k = 0; k < vectors.stride; k++)
            vectors.values[i * vectors.stride + k] = bias != NULL ? bias[k] : 0;
}

static void store(const struct rb_network *net, struct rb_vectors states) {
    const struct rb_precision *alone = net->noise != NULL ? net->noise->of_states : NULL;
    rb_all_narrowly(net->noise, states.values, states.count * states.stride);
    for (size_t at = 0; alone != NULL && at < states.count * states.stride; at++)
        states.values[at] = rb_round_to(alone, states.values[at]);
}

static void clamp(const struct rb_network *net, struct rb_vectors vectors) {
    for (size_t at = 0; isfinite(net->range.most) && at < vectors.count * vectors.stride; at++)
        vectors.values[at] = rb_clamped(net->range, vectors.values[at]);
}

/* How far a right kernel's pre-activation can be off, as a share of the RMS of its outputs. */
static double forward_tolerance(const struct rb_network *net) {
    const struct rb_precision *precision =
        net->noise != NULL ? net->noise->precision : rb_precision_of(rb_dataset_type(net->data), 0);
    if (precision == NULL)
        return RB_DEFAULT_TOLERANCE;
    /* Among many units, rounding flips enough signs by itself to show what that does. */
    return net->steps * net->gate_width <= FEW_UNITS ? KINK_UNITS * precision->unit : 0;
}

/* A kernel may add either product's terms onto the other. */
static double gate_sum(const struct rb_network *net, const struct step *step, size_t at) {
    return rb_summed_onto(net->noise, step->gates.values[at], net->state_width) +
           rb_summed_onto(net->noise, step->recurrent.values[at], step->input_width);
}

static void step_rnn(const struct rb_network *net, const struct rb_cell *cell,
                     const struct step *step) {
    rb_add_product(net->noise, step->recurrent, cell->weight_hh, step->h);
    for (size_t at = 0; at < net->rows * net->gate_width; at++) {
        const double sum = step->inner.values[at] = gate_sum(net, step, at);
        step->h.values[at] = step->gates.values[at] =
            net->kind->relu ? fmax(sum, 0) : rb_tanh(net->noise, sum);
    }
}

static void step_lstm(const struct rb_network *net, const struct rb_cell *cell,
                      const struct step *step) {
    const size_t hidden = net->problem->hidden;
    const bool projected = net->problem->proj != 0;
    struct rb_noise *noise = net->noise;
    rb_add_product(noise, step->recurrent, cell->weight_hh, step->h);
    for (size_t at = 0; at < net->rows * hidden; at++) {
        const size_t unit = at % hidden, i = (at - unit) * 4 + unit;
        const size_t f = i + hidden, g = f + hidden, o = g + hidden;
        double *gates = step->gates.values, c = step->c.values[at];
        gates[i] = rb_sigmoid(noise, gate_sum(net, step, i) + rb_peephole(net, cell, 0, unit) * c);
        gates[f] = rb_sigmoid(noise, gate_sum(net, step, f) + rb_peephole(net, cell, 1, unit) * c);
        gates[g] = rb_tanh(noise, gate_sum(net, step, g));
        c = rb_rounded(noise,
                       rb_narrowly(noise, gates[f] * c) + rb_narrowly(noise, gates[i] * gates[g]));
        gates[o] = rb_sigmoid(noise, gate_sum(net, step, o) + rb_peephole(net, cell, 2, unit) * c);
        step->c.values[at] = step->inner.values[at] = c;
        (projected ? step->unprojected : step->h).values[at] = gates[o] * rb_tanh(noise, c);
    }
    if (projected) {
        clamp(net, step->unprojected);
        store(net, step->unprojected);
        set_to_bias(step->h, NULL);
        rb_add_product(noise, step->h, cell->weight_hr, step->unprojected);
    }
}

/* A narrow type loses the most when this is written with a difference, as PyTorch has it. */
static double updated(struct rb_noise *noise, double h, double n, double kept) {
    if (rb_is_narrow(noise))
        return rb_rounded(noise, n + rb_rounded(noise, kept * rb_rounded(noise, h - n)));
    return rb_rounded(noise, (1 - kept) * n + kept * h);
}

static void step_gru(const struct rb_network *net, const struct rb_cell *cell,
                     const struct step *step) {
    const size_t hidden = net->problem->hidden;
    const bool classic = net->kind->resets_state;
    double *gates = step->gates.values;
    rb_add_product(net->noise, step->recurrent, rb_rows_of(cell->weight_hh, 0, 2 * hidden),
                   step->h);
    for (size_t at = 0; at < net->rows * hidden; at++) {
        const size_t r = at / hidden * 2 * hidden + at, z = r + hidden;
        gates[r] = rb_sigmoid(net->noise, gate_sum(net, step, r));
        gates[z] = rb_sigmoid(net->noise, gate_sum(net, step, z));
        step->inner.values[at] = gates[r] * step->h.values[at];
    }
    rb_add_product(net->noise, rb_from_unit(step->recurrent, 2 * hidden),
                   rb_rows_of(cell->weight_hh, 2 * hidden, hidden),
                   classic ? step->inner : step->h);
    for (size_t at = 0; at < net->rows * hidden; at++) {
        const size_t r = at / hidden * 2 * hidden + at, z = r + hidden, n = z + hidden;
        if (!classic) {
            step->inner.values[at] = step->recurrent.values[n];
            step->recurrent.values[n] *= gates[r];
        }
        gates[n] = rb_tanh(net->noise, gate_sum(net, step, n));
        const double kept = (1 - step->attention[at / hidden]) * gates[z];
        step->h.values[at] = updated(net->noise, step->h.values[at], gates[n], kept);
    }
}

static void (*const steps[])(const struct rb_network *, const struct rb_cell *,
                             const struct step *) = {
    [RB_FAMILY_RNN] = step_rnn, [RB_FAMILY_LSTM] = step_lstm, [RB_FAMILY_GRU] = step_gru};

static void copy_row(struct rb_vectors to, struct rb_vectors from, size_t row) {
    memcpy(to.values + row * to.stride, from.values + row * from.stride,
           to.stride * sizeof(double));
}

static void forward_cell(const struct rb_network *net, struct rb_cell *cell) {
    const struct rb_problem *p = net->problem;
    const size_t hidden = p->hidden, state = net->state_width, rows = net->rows;
    const size_t index = (size_t)(cell - net->cells);
    cell->gates = g_new(double, net->steps * net->gate_width);
    cell->h_before = g_new(double, (net->steps * state));
    cell->c_before = g_new(double, (net->steps * hidden));
    cell->inner = g_new(double, (net->steps * hidden));
    cell->unprojected = g_new(double, (net->steps * hidden));

    const struct rb_vectors all_gates = {cell->gates, net->steps, net->gate_width};
    set_to_bias(all_gates, cell->bias_ih);
    rb_add_product(
        net->noise, all_gates, cell->weight_ih,
        (struct rb_vectors){net->sequences[cell->layer], net->steps, cell->weight_ih.columns});

    g_autofree double *recurrent = g_new(double, rows * net->gate_width);
    double squares = 0, outputs = 0;
    for (size_t nth = 0; nth < p->seq; nth++) {
        const size_t time = rb_cell_time(net, cell, nth);
        const struct step step = {
            .gates = rb_step_of(net, cell->gates, time, net->gate_width),
            .recurrent = rb_step_of(net, recurrent, 0, net->gate_width),
            .h = rb_step_of(net, net->h, index, state),
            .c = rb_step_of(net, net->c, index, hidden),
            .inner = rb_step_of(net, cell->inner, time, hidden),
            .unprojected = rb_step_of(net, cell->unprojected, time, hidden),
            .attention = net->attention + time * rows,
            .input_width = cell->weight_ih.columns,
        };
        const struct rb_vectors h_before = rb_step_of(net, cell->h_before, time, state);
        const struct rb_vectors c_before = rb_step_of(net, cell->c_before, time, hidden);
        for (size_t row = 0; row < rows; row++) {
            copy_row(h_before, step.h, row);
            copy_row(c_before, step.c, row);
        }

        set_to_bias(step.recurrent, cell->bias_hh);
        steps[net->kind->family](net, cell, &step);
        clamp(net, step.h);
        store(net, step.h);

        const struct rb_vectors y =
            rb_from_unit(rb_step_of(net, net->sequences[cell->layer + 1], time, rb_output_width(p)),
                         rb_cell_output_offset(net, cell));
        for (size_t row = 0; row < rows; row++) {
            if (!rb_row_is_live(net, time, row)) {
                copy_row(step.h, h_before, row);
                copy_row(step.c, c_before, row);
                continue;
            }
            for (size_t unit = 0; unit < state; unit++) {
                const double h = step.h.values[row * state + unit];
                y.values[row * y.stride + unit] += h;
                squares += h * h;
            }
            outputs += (double)state;
        }
    }
    /* A kernel whose forward pass is within tolerance has every sign beyond this right. */
    cell->kink_margin = outputs > 0 ? forward_tolerance(net) * sqrt(squares / outputs) : 0;
}

void rb_network_forward(struct rb_network *net) {
    for (size_t i = 0; i < net->cell_count; i++) {
        struct rb_cell *cell = &net->cells[i];
        if (cell->direction == 0)
            net->sequences[cell->layer + 1] =
                g_new0(double, (net->steps * rb_output_width(net->problem)));
        forward_cell(net, cell);
        clamp(net, (struct rb_vectors){net->sequences[cell->layer + 1], net->steps,
                                       rb_output_width(net->problem)});
        if (net->problem->direction == RB_BI_SUM && cell->direction == 1)
            store(net, (struct rb_vectors){net->sequences[cell->layer + 1], net->steps,
                                           net->state_width});
        if (net->problem->pass == RB_INFER)
            rb_cell_forget(cell);
    }
}
