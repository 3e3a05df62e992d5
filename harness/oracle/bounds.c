#include "oracle/bounds.h"

#include "oracle/network.h"

/* One cell's walk. Arrays are [rows][...], of the current step. */
struct walk {
    const struct rb_network *net;
    const struct rb_cell *cell;
    const struct rb_rounding *rounding;
    const struct rb_allowed *from_input; /* W_ih x + b_ih */
    const double *attention;
    struct rb_allowed *h, *c;           /* As the kernel carries them. */
    struct rb_allowed *next_h, *next_c; /* Before they are rounded. */
};

static struct rb_allowed *from_state(const struct walk *walk, size_t first_row, size_t rows,
                                     const struct rb_allowed *state) {
    const float *bias = walk->cell->bias_hh;
    return rb_allowed_product(walk->rounding, rb_rows_of(walk->cell->weight_hh, first_row, rows),
                              bias != NULL ? bias + first_row : NULL, state, walk->net->rows);
}

static struct rb_allowed sum(const struct walk *walk, struct rb_allowed a, struct rb_allowed b) {
    return rb_stored(walk->rounding, rb_plus(a, b));
}

static struct rb_allowed product(const struct walk *walk, struct rb_allowed a,
                                 struct rb_allowed b) {
    return rb_stored(walk->rounding, rb_times(a, b));
}

static struct rb_allowed gate(const struct walk *walk, struct rb_allowed x) {
    return rb_stored(walk->rounding, rb_allowed_sigmoid(walk->rounding, x));
}

static struct rb_allowed squashed(const struct walk *walk, struct rb_allowed x) {
    return rb_stored(walk->rounding, rb_allowed_tanh(walk->rounding, x));
}

static void step_rnn(const struct walk *walk) {
    const struct rb_network *net = walk->net;
    g_autofree struct rb_allowed *u = from_state(walk, 0, net->gate_width, walk->h);
    for (size_t at = 0; at < net->rows * net->gate_width; at++) {
        const struct rb_allowed x = sum(walk, walk->from_input[at], u[at]);
        walk->next_h[at] =
            net->kind->relu ? rb_allowed_relu(x) : rb_allowed_tanh(walk->rounding, x);
    }
}

static struct rb_allowed peeping_gate(const struct walk *walk, struct rb_allowed x, size_t which,
                                      size_t unit, struct rb_allowed c) {
    if (walk->cell->peephole == NULL)
        return gate(walk, x);
    const double weight = rb_peephole(walk->net, walk->cell, which, unit);
    return gate(walk, sum(walk, x, product(walk, rb_given(walk->rounding, weight), c)));
}

static void step_lstm(const struct walk *walk) {
    const struct rb_network *net = walk->net;
    const size_t hidden = net->problem->hidden, units = net->rows * hidden;
    g_autofree struct rb_allowed *sums = from_state(walk, 0, net->gate_width, walk->h);
    g_autofree struct rb_allowed *outputs = g_new(struct rb_allowed, units);
    for (size_t at = 0; at < 4 * units; at++)
        sums[at] = sum(walk, walk->from_input[at], sums[at]);
    for (size_t at = 0; at < units; at++) {
        const size_t unit = at % hidden;
        const struct rb_allowed *x = sums + (at - unit) * 4 + unit, c = walk->c[at];
        const struct rb_allowed i = peeping_gate(walk, x[0], 0, unit, c);
        const struct rb_allowed f = peeping_gate(walk, x[hidden], 1, unit, c);
        walk->next_c[at] =
            rb_plus(product(walk, f, c), product(walk, i, squashed(walk, x[2 * hidden])));
        const struct rb_allowed next = rb_stored(walk->rounding, walk->next_c[at]);
        outputs[at] =
            rb_times(peeping_gate(walk, x[3 * hidden], 2, unit, next), squashed(walk, next));
    }
    if (net->problem->proj != 0) {
        g_autofree struct rb_allowed *unprojected = outputs;
        for (size_t at = 0; at < units; at++)
            unprojected[at] = rb_carried(walk->rounding, unprojected[at]);
        outputs =
            rb_allowed_product(walk->rounding, walk->cell->weight_hr, NULL, unprojected, net->rows);
    }
    memcpy(walk->next_h, outputs, net->rows * net->state_width * sizeof *outputs);
}

static struct rb_allowed attended(const struct walk *walk, size_t row, struct rb_allowed z) {
    if (!walk->net->kind->attends)
        return z;
    const struct rb_allowed rest =
        sum(walk, (struct rb_allowed){1, 0}, rb_given(walk->rounding, -walk->attention[row]));
    return product(walk, rest, z);
}

static void step_gru(const struct walk *walk) {
    const struct rb_network *net = walk->net;
    const size_t hidden = net->problem->hidden, units = net->rows * hidden;
    const bool classic = net->kind->resets_state;
    g_autofree struct rb_allowed *u = from_state(walk, 0, 2 * hidden, walk->h);
    g_autofree struct rb_allowed *reset = g_new(struct rb_allowed, units); /* r, or r*h */
    for (size_t at = 0; at < units; at++) {
        const size_t before = at / hidden * hidden;
        reset[at] = gate(walk, sum(walk, walk->from_input[2 * before + at], u[before + at]));
        if (classic)
            reset[at] = rb_carried(walk->rounding, rb_times(reset[at], walk->h[at]));
    }
    g_autofree struct rb_allowed *u_n =
        from_state(walk, 2 * hidden, hidden, classic ? reset : walk->h);
    for (size_t at = 0; at < units; at++) {
        const size_t before = at / hidden * hidden;
        const struct rb_allowed *a = walk->from_input + 2 * before + at;
        const struct rb_allowed z = gate(walk, sum(walk, a[hidden], u[before + hidden + at]));
        const struct rb_allowed n = squashed(
            walk, sum(walk, a[2 * hidden], classic ? u_n[at] : product(walk, reset[at], u_n[at])));
        walk->next_h[at] = rb_blend(walk->rounding, attended(walk, at / hidden, z), n, walk->h[at]);
    }
}

static void (*const steps[])(const struct walk *) = {
    [RB_FAMILY_RNN] = step_rnn, [RB_FAMILY_LSTM] = step_lstm, [RB_FAMILY_GRU] = step_gru};

/* The kernel's y where that is right, so that one wrong element does not shift the blame to those
 * after it. Its own state may be finer than its y, by up to an ulp. */
static struct rb_allowed fed_back(const struct rb_rounding *rounding, struct rb_allowed h, double y,
                                  double least_limit) {
    const struct rb_limit limit = rb_limit_of(rounding, h, RB_FED_FACTOR);
    if (!(fabs(y - limit.expected) <= MAX(limit.rounding + limit.beyond, least_limit)))
        return rb_carried(rounding, h);
    return (struct rb_allowed){y, 2 * rb_half_ulp(rounding->precision, fabs(y))};
}

/* Moves one live row on to its next state, and adds that to the layer's output. */
static void advance(const struct walk *walk, size_t time, size_t row, const rb_bounds *bounds,
                    const struct rb_feedback *feedback) {
    const struct rb_network *net = walk->net;
    const struct rb_problem *p = net->problem;
    const size_t state = net->state_width, width = rb_output_width(p);
    const size_t offset = rb_cell_output_offset(net, walk->cell);
    const size_t final_row = (size_t)(walk->cell - net->cells) * net->rows + row;
    struct rb_allowed *y = bounds->of_role[RB_Y] + (time * net->rows + row) * width + offset;
    const float *given = NULL;
    if (feedback != NULL && feedback->batch_row[row] < p->batch)
        given = feedback->y + (time * p->batch + feedback->batch_row[row]) * width + offset;

    for (size_t unit = 0, at = row * state; unit < state; unit++, at++) {
        const struct rb_allowed h = walk->next_h[at];
        bounds->of_role[RB_HN][final_row * state + unit] = h;
        walk->h[at] = given != NULL
                          ? fed_back(walk->rounding, h, given[unit], feedback->least_limit)
                          : rb_carried(walk->rounding, h);
        y[unit] = p->direction == RB_BI_SUM ? rb_plus(y[unit], walk->h[at]) : h;
    }
    for (size_t unit = 0, at = row * p->hidden; rb_is_lstm(p) && unit < p->hidden; unit++, at++) {
        bounds->of_role[RB_CN][final_row * p->hidden + unit] = walk->next_c[at];
        walk->c[at] = rb_stored(walk->rounding, walk->next_c[at]);
    }
}

static struct rb_allowed *given_values(const struct rb_rounding *rounding, const double *values,
                                       size_t count) {
    struct rb_allowed *given = g_new(struct rb_allowed, count);
    for (size_t at = 0; at < count; at++)
        given[at] = rb_given(rounding, values[at]);
    return given;
}

static void walk_cell(const struct rb_network *net, size_t index,
                      const struct rb_rounding *rounding, const struct rb_allowed *input,
                      const rb_bounds *bounds, const struct rb_feedback *feedback) {
    const struct rb_cell *cell = &net->cells[index];
    const size_t states = net->rows * net->state_width, units = net->rows * net->problem->hidden;
    g_autofree struct rb_allowed *from_input =
        rb_allowed_product(rounding, cell->weight_ih, cell->bias_ih, input, net->steps);
    g_autofree struct rb_allowed *h = given_values(rounding, net->h + index * states, states);
    g_autofree struct rb_allowed *c = given_values(rounding, net->c + index * units, units);
    g_autofree struct rb_allowed *next = g_new(struct rb_allowed, states + units);
    struct walk walk = {
        net, cell, rounding, .h = h, .c = c, .next_h = next, .next_c = next + states};
    for (size_t nth = 0; nth < net->problem->seq; nth++) {
        const size_t time = rb_cell_time(net, cell, nth);
        walk.from_input = from_input + time * net->rows * net->gate_width;
        walk.attention = net->attention + time * net->rows;
        steps[net->kind->family](&walk);
        for (size_t row = 0; row < net->rows; row++)
            if (rb_row_is_live(net, time, row))
                advance(&walk, time, row, bounds, feedback);
    }
}

void rb_bounds_find(rb_bounds *bounds, const rb_dataset *data, const struct rb_rounding *rounding,
                    const struct rb_feedback *feedback) {
    struct rb_network net = rb_network_new(data, NULL);
    const struct rb_problem *p = net.problem;
    const size_t states = net.cell_count * net.rows, outputs = net.steps * rb_output_width(p);
    rb_bounds_clear(bounds);
    /* Rows without a step keep these. */
    bounds->of_role[RB_HN] = given_values(rounding, net.h, states * net.state_width);
    bounds->of_role[RB_CN] = given_values(rounding, net.c, states * p->hidden);

    struct rb_allowed *input = given_values(rounding, net.sequences[0], net.steps * p->input);
    for (size_t layer = 0; layer < p->layers; layer++) {
        const bool is_top = layer + 1 == p->layers;
        bounds->of_role[RB_Y] = g_new0(struct rb_allowed, outputs);
        for (size_t direction = 0; direction < rb_directions(p); direction++)
            walk_cell(&net, layer * rb_directions(p) + direction, rounding, input, bounds,
                      is_top ? feedback : NULL);
        g_free(input);
        input = bounds->of_role[RB_Y];
        for (size_t at = 0; !is_top && at < outputs; at++)
            input[at] = rb_carried(rounding, input[at]);
    }
    rb_network_free(&net);
}

void rb_bounds_clear(rb_bounds *bounds) {
    for (size_t role = 0; role < G_N_ELEMENTS(bounds->of_role); role++)
        g_clear_pointer(&bounds->of_role[role], g_free);
}
