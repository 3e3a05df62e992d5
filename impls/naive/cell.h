/* One step of one batch row, and its derivative: the header's formulas as loops. */
#ifndef NAIVE_CELL_H
#define NAIVE_CELL_H

#include "numbers.h"

#include <math.h>
#include <string.h>

/* One layer and direction's parameters, or their gradients. Absent ones are NULL. */
struct parameters {
    float *weight_ih, *weight_hh, *bias_ih, *bias_hh, *weight_hr, *peephole;
};

/* What a step reads besides the state, or its gradient. */
struct step_input {
    float *x;
    float *attention; /* One value; NULL outside AUGRU. */
};

struct state {
    float *h; /* [R] */
    float *c; /* [H]; only an LSTM uses it */
};

/* The intermediate values of a step, or their gradients. */
struct terms {
    float *a, *u, *gates; /* [G*H] each. The value of a goes on to become the gate's whole sum. */
    float *reset_h;       /* [H]: r*h in a classic GRU */
    float *unprojected;   /* [H]: o*tanh(c') in an LSTM */
};

struct cell {
    const struct rb_problem *problem;
    size_t input_width;
    struct format format; /* Of h, and of whatever else a matrix multiplies. */
    struct parameters parameters, gradients;
    struct terms value, slope;
};

static float logistic(float x) {
    return 1.0F / (1.0F + expf(-x));
}

/* A bound of 0 is none. */
static bool is_clamped(float x, float bound) {
    return bound != 0 && fabsf(x) >= bound;
}

static float clamp(float x, float bound) {
    return is_clamped(x, bound) ? copysignf(bound, x) : x;
}

static bool has_relu(const struct rb_problem *p) {
    return p->mode == RB_RNN_RELU || p->activation == RB_RELU;
}

static float activate(const struct rb_problem *p, float x) {
    if (has_relu(p))
        return x < 0 ? 0 : x;
    return tanhf(x);
}

static float activation_slope(const struct rb_problem *p, float value) {
    if (has_relu(p))
        return value > 0 ? 1 : 0;
    return 1 - value * value;
}

/* An RNN's h, an LSTM's g or a GRU's n. */
static float candidate(const struct rb_problem *p, float sum) {
    return activate(p, clamp(sum, p->clip));
}

static float candidate_slope(const struct rb_problem *p, float sum, float value) {
    return is_clamped(sum, p->clip) ? 0 : activation_slope(p, value);
}

static float hard_slope(const struct rb_problem *p) {
    return p->gate_activation == RB_HARD_SIGMOID ? 1.0F / 5 : 1.0F / 6;
}

static float gate(const struct rb_problem *p, float sum) {
    const float x = clamp(sum, p->clip);
    return p->gate_activation == RB_SIGMOID ? logistic(x) : clamp(hard_slope(p) * x, 0.5F) + 0.5F;
}

static float gate_slope(const struct rb_problem *p, float sum, float value) {
    if (is_clamped(sum, p->clip))
        return 0;
    if (p->gate_activation == RB_SIGMOID)
        return value * (1 - value);
    return value > 0 && value < 1 ? hard_slope(p) : 0;
}

/* out = weight in + bias, for the rows from `first` up to `end`. */
static void affine(float *out, const float *weight, const float *bias, const float *in,
                   size_t width, size_t first, size_t end) {
    for (size_t row = first; row < end; row++) {
        const float sum = row_product(weight, row, in, width);
        out[row] = bias ? sum + bias[row] : sum;
    }
}

/* Adds what d_out contributes to the gradients of affine's weight, bias and input. */
static void affine_backward(const float *d_out, const float *weight, float *d_weight, float *d_bias,
                            const float *in, float *d_in, size_t width, size_t first, size_t end) {
    for (size_t row = first; row < end; row++) {
        for (size_t k = 0; k < width; k++) {
            d_weight[row * width + k] += d_out[row] * in[k];
            d_in[k] += d_out[row] * weight[row * width + k];
        }
        if (d_bias)
            d_bias[row] += d_out[row];
    }
}

static float peephole(const struct cell *cell, size_t index) {
    return cell->parameters.peephole ? cell->parameters.peephole[index] : 0;
}

static bool is_classic_gru(const struct rb_problem *p) {
    return p->mode == RB_GRU_CLASSIC || p->mode == RB_AUGRU_CLASSIC;
}

static bool is_gru(const struct rb_problem *p) {
    return p->mode == RB_GRU || p->mode == RB_AUGRU || is_classic_gru(p);
}

/* What the update gate is multiplied by. */
static float update_scale(struct step_input in) {
    return in.attention ? 1 - *in.attention : 1;
}

/* The rows of weight_hh that multiply h itself. A classic GRU's last gate multiplies r*h. */
static size_t rows_fed_by_h(const struct rb_problem *p) {
    return (is_classic_gru(p) ? 2 : rb_gates(p)) * p->hidden;
}

static void rnn_forward(const struct cell *cell, struct state next) {
    for (size_t j = 0; j < cell->problem->hidden; j++) {
        cell->value.a[j] += cell->value.u[j];
        next.h[j] = candidate(cell->problem, cell->value.a[j]);
    }
}

static void lstm_forward(const struct cell *cell, struct state now, struct state next) {
    const struct rb_problem *p = cell->problem;
    const size_t H = p->hidden, proj = p->proj;
    float *sum = cell->value.a, *i = cell->value.gates, *f = i + H, *g = f + H, *o = g + H;
    for (size_t k = 0; k < 4 * H; k++)
        sum[k] += cell->value.u[k];
    for (size_t j = 0; j < H; j++) {
        sum[j] += peephole(cell, j) * now.c[j];
        sum[H + j] += peephole(cell, H + j) * now.c[j];
        i[j] = gate(p, sum[j]);
        f[j] = gate(p, sum[H + j]);
        g[j] = candidate(p, sum[2 * H + j]);
        next.c[j] = clamp(f[j] * now.c[j] + i[j] * g[j], p->cell_clip);
        sum[3 * H + j] += peephole(cell, 2 * H + j) * next.c[j];
        o[j] = gate(p, sum[3 * H + j]);
        cell->value.unprojected[j] = o[j] * activate(p, next.c[j]);
    }
    if (proj != 0) {
        round_values(cell->format, cell->value.unprojected, H);
        affine(next.h, cell->parameters.weight_hr, NULL, cell->value.unprojected, H, 0, proj);
    } else {
        memcpy(next.h, cell->value.unprojected, H * sizeof(float));
    }
}

static void gru_forward(const struct cell *cell, struct step_input in, struct state now,
                        struct state next) {
    const struct rb_problem *p = cell->problem;
    const size_t H = p->hidden;
    const bool classic = is_classic_gru(p);
    const float *u = cell->value.u;
    float *sum = cell->value.a, *r = cell->value.gates, *z = r + H, *n = z + H;
    for (size_t j = 0; j < H; j++) {
        sum[j] += u[j];
        sum[H + j] += u[H + j];
        r[j] = gate(p, sum[j]);
        z[j] = gate(p, sum[H + j]);
        cell->value.reset_h[j] = r[j] * now.h[j];
    }
    if (classic) {
        round_values(cell->format, cell->value.reset_h, H);
        affine(cell->value.u, cell->parameters.weight_hh, cell->parameters.bias_hh,
               cell->value.reset_h, H, 2 * H, 3 * H);
    }
    for (size_t j = 0; j < H; j++) {
        sum[2 * H + j] += classic ? u[2 * H + j] : r[j] * u[2 * H + j];
        n[j] = candidate(p, sum[2 * H + j]);
        const float update = update_scale(in) * z[j];
        next.h[j] = (1 - update) * n[j] + update * now.h[j];
    }
}

/* Computes `next`, and leaves the step's intermediate values in cell->value. */
static void cell_forward(const struct cell *cell, struct step_input in, struct state now,
                         struct state next) {
    const struct rb_problem *p = cell->problem;
    const struct parameters *w = &cell->parameters;
    affine(cell->value.a, w->weight_ih, w->bias_ih, in.x, cell->input_width, 0,
           rb_gates(p) * p->hidden);
    affine(cell->value.u, w->weight_hh, w->bias_hh, now.h, rb_state_width(p), 0, rows_fed_by_h(p));
    if (p->mode == RB_LSTM)
        lstm_forward(cell, now, next);
    else if (is_gru(p))
        gru_forward(cell, in, now, next);
    else
        rnn_forward(cell, next);
    round_values(cell->format, next.h, rb_state_width(p));
}

/* The three functions below turn d, the gradient of `next`, into the gradients of a and u. They
 * leave in d the part of the gradient of `now` that does not flow through u. */

static void rnn_backward(const struct cell *cell, struct state next, struct state d) {
    for (size_t j = 0; j < cell->problem->hidden; j++) {
        cell->slope.a[j] = d.h[j] * candidate_slope(cell->problem, cell->value.a[j], next.h[j]);
        cell->slope.u[j] = cell->slope.a[j];
        d.h[j] = 0;
    }
}

static void lstm_backward(const struct cell *cell, struct state now, struct state next,
                          struct state d) {
    const struct rb_problem *p = cell->problem;
    const size_t H = p->hidden, proj = p->proj;
    const float *sum = cell->value.a, *i = cell->value.gates, *f = i + H, *g = f + H, *o = g + H;
    float *di = cell->slope.a, *df = di + H, *dg = df + H, *d_o = dg + H;
    float *d_unprojected = cell->slope.unprojected, *d_peephole = cell->gradients.peephole;
    if (proj != 0) {
        memset(d_unprojected, 0, H * sizeof(float));
        affine_backward(d.h, cell->parameters.weight_hr, cell->gradients.weight_hr, NULL,
                        cell->value.unprojected, d_unprojected, H, 0, proj);
    } else {
        memcpy(d_unprojected, d.h, H * sizeof(float));
    }
    for (size_t j = 0; j < H; j++) {
        const float activated_c = activate(p, next.c[j]);
        d_o[j] = d_unprojected[j] * activated_c * gate_slope(p, sum[3 * H + j], o[j]);
        const float d_next_c = d.c[j] + d_unprojected[j] * o[j] * activation_slope(p, activated_c) +
                               d_o[j] * peephole(cell, 2 * H + j);
        const float dc = is_clamped(next.c[j], p->cell_clip) ? 0 : d_next_c;
        di[j] = dc * g[j] * gate_slope(p, sum[j], i[j]);
        df[j] = dc * now.c[j] * gate_slope(p, sum[H + j], f[j]);
        dg[j] = dc * i[j] * candidate_slope(p, sum[2 * H + j], g[j]);
        d.c[j] = dc * f[j] + di[j] * peephole(cell, j) + df[j] * peephole(cell, H + j);
        if (d_peephole) {
            d_peephole[j] += di[j] * now.c[j];
            d_peephole[H + j] += df[j] * now.c[j];
            d_peephole[2 * H + j] += d_o[j] * next.c[j];
        }
    }
    memcpy(cell->slope.u, cell->slope.a, 4 * H * sizeof(float));
    memset(d.h, 0, rb_state_width(cell->problem) * sizeof(float));
}

static void gru_backward(const struct cell *cell, struct step_input in, struct step_input d_in,
                         struct state now, struct state d) {
    const struct rb_problem *p = cell->problem;
    const size_t H = p->hidden;
    const bool classic = is_classic_gru(p);
    const float *sum = cell->value.a, *r = cell->value.gates, *z = r + H, *n = z + H;
    float *da = cell->slope.a, *du = cell->slope.u, *d_reset_h = cell->slope.reset_h;
    for (size_t j = 0; j < H; j++) {
        const float d_update = d.h[j] * (now.h[j] - n[j]), update = update_scale(in) * z[j];
        if (d_in.attention)
            *d_in.attention -= d_update * z[j];
        da[H + j] = du[H + j] = d_update * update_scale(in) * gate_slope(p, sum[H + j], z[j]);
        da[2 * H + j] = d.h[j] * (1 - update) * candidate_slope(p, sum[2 * H + j], n[j]);
        du[2 * H + j] = classic ? da[2 * H + j] : da[2 * H + j] * r[j];
        d_reset_h[j] = 0;
    }
    if (classic)
        affine_backward(du, cell->parameters.weight_hh, cell->gradients.weight_hh,
                        cell->gradients.bias_hh, cell->value.reset_h, d_reset_h, H, 2 * H, 3 * H);
    for (size_t j = 0; j < H; j++) {
        const float dr =
            classic ? d_reset_h[j] * now.h[j] : da[2 * H + j] * cell->value.u[2 * H + j];
        da[j] = du[j] = dr * gate_slope(p, sum[j], r[j]);
        d.h[j] = d.h[j] * update_scale(in) * z[j] + d_reset_h[j] * r[j];
    }
}

/* Follows cell_forward of the same step. Turns d from the gradient of `next` into that of `now`,
 * and adds to d_in and to the parameters' gradients. */
static void cell_backward(const struct cell *cell, struct step_input in, struct step_input d_in,
                          struct state now, struct state next, struct state d) {
    const struct rb_problem *p = cell->problem;
    const struct parameters *w = &cell->parameters, *dw = &cell->gradients;
    if (p->mode == RB_LSTM)
        lstm_backward(cell, now, next, d);
    else if (is_gru(p))
        gru_backward(cell, in, d_in, now, d);
    else
        rnn_backward(cell, next, d);
    affine_backward(cell->slope.a, w->weight_ih, dw->weight_ih, dw->bias_ih, in.x, d_in.x,
                    cell->input_width, 0, rb_gates(p) * p->hidden);
    affine_backward(cell->slope.u, w->weight_hh, dw->weight_hh, dw->bias_hh, now.h, d.h,
                    rb_state_width(p), 0, rows_fed_by_h(p));
}

#endif
