/* The naive plugin with the traits of kernels that approximate. The words of TRAITS, with commas
 * between, choose them:
 *
 *   rational   tanh is a Pade approximant, off by up to 1.4e-3, and the sigmoid is made of it
 *   worst=N    with error=E: both are off by E everywhere, in the Nth of four patterns
 *   limit=C    c is clamped
 *   dynamic    both factors of each product are quantised as they come
 *   coarse     with that: to 7 bits, on one scale for all of x and one for a whole matrix
 *   fixed      sums, gates and c are held in 16 bits; it needs a limit
 *   declares   its table says all of that itself
 *   no_f32     it claims only the narrow types
 *   seq=T      it declines any other number of steps
 *   stateless  it declines initial and final states
 *
 * and at most one slip: lost_bias, last_column, coefficient, tail_coefficient or scale_128. */
#include <math.h>
#include <stdlib.h>

#include "naive/numbers.h"

static struct {
    bool rational, dynamic, coarse, fixed, stateless;
    bool lost_bias, last_column, coefficient, tail_coefficient, scale_128;
    float worst, error, limit, seq;
} traits;

enum { VECTOR = 8 };

/* Of the call in progress on this thread. */
static _Thread_local struct {
    float largest_x;
    size_t activations; /* Since the step began; with `per_unit`, that gives the unit. */
    size_t per_unit, hidden;
} running;

static bool is_mistyped(void) {
    const size_t unit = running.activations++ / running.per_unit % running.hidden;
    return traits.coefficient ||
           (traits.tail_coefficient && unit >= running.hidden / VECTOR * VECTOR);
}

static float to_step(float value, float step) {
    return rintf(value / step) * step;
}

static float worst_error(float x) {
    const float patterns[] = {1, copysignf(1, x), -copysignf(1, x), copysignf(1, sinf(37 * x))};
    return traits.worst > 0 ? traits.error * patterns[(int)traits.worst - 1] : 0;
}

/* The slip mistypes a digit of the approximant, or bends the exact function by 0.4%. */
static float smooth_tanh(float x) {
    const bool mistyped = is_mistyped();
    if (!traits.rational)
        return tanhf(x + (mistyped ? 0.009F * sinf(x) : 0));
    const float near = fabsf(x) > 3.65F ? copysignf(3.65F, x) : x, square = near * near;
    const float value = near * (945 + square * ((mistyped ? 107.0F : 105.0F) + square)) /
                        (945 + square * (420 + 15 * square));
    return fabsf(value) > 1 ? copysignf(1, value) : value;
}

static float as_gate(float value) {
    return traits.fixed ? to_step(value, 0x1p-15F) : value;
}

static float own_tanh(float x) {
    return as_gate(smooth_tanh(x) + worst_error(x));
}

/* The naive plugin's sigmoid is 1/(1 + exp(-x)). */
static float exp_of_own_sigmoid(float minus_x) {
    const double sigmoid = as_gate(0.5F + smooth_tanh(-minus_x / 2) / 2 + worst_error(-minus_x));
    return (float)(1 / sigmoid - 1);
}

#define tanhf own_tanh
#define expf exp_of_own_sigmoid
#define cell_forward exact_cell_forward
#define row_product own_row_product
static float own_row_product(const float *weight, size_t row, const float *in, size_t width);
#include "naive/cell.h"
#undef cell_forward

static float largest_of(const float *values, size_t count) {
    float largest = 0;
    for (size_t at = 0; at < count; at++)
        largest = fabsf(values[at]) > largest ? fabsf(values[at]) : largest;
    return largest;
}

/* Of the step in progress on this thread. */
static _Thread_local struct {
    const struct cell *cell;
    const float *x; /* If it is the first layer's. */
    float largest_ih, largest_hh;
} stepping;

static float quantized_product(const float *weight, size_t row, const float *in, size_t width,
                               size_t used) {
    const struct parameters *w = &stepping.cell->parameters;
    const float *weights = weight + row * width;
    const bool by_matrix = traits.coarse && weight != w->weight_hr;
    const double levels = traits.coarse ? 63 : 127;
    const double of_in =
        traits.coarse && in == stepping.x ? running.largest_x : largest_of(in, width);
    const double of_weights = !by_matrix               ? largest_of(weights, width)
                              : weight == w->weight_ih ? stepping.largest_ih
                                                       : stepping.largest_hh;
    if (of_in == 0 || of_weights == 0)
        return 0;
    const double in_scale = levels / of_in, weight_scale = levels / of_weights;
    const double rounder = 0x1.8p52; /* Adding it rounds to a whole number. */
    double sum = 0;
    for (size_t k = 0; k < used; k++)
        sum += (weights[k] * weight_scale + rounder - rounder) *
               (in[k] * in_scale + rounder - rounder);
    return (float)(sum / in_scale / weight_scale * (traits.scale_128 ? 127.0 / 128 : 1));
}

static float own_row_product(const float *weight, size_t row, const float *in, size_t width) {
    const size_t used =
        width - (traits.last_column && weight == stepping.cell->parameters.weight_hh);
    if (traits.dynamic && stepping.cell->problem->dtype != RB_I8)
        return quantized_product(weight, row, in, width, used);
    float sum = 0;
    for (size_t k = 0; k < used; k++)
        sum += weight[row * width + k] * in[k];
    return sum;
}

static float as_sum(float value) {
    return to_step(fmaxf(-8, fminf(value, 8 - 0x1p-12F)), 0x1p-12F);
}

/* As TensorFlow Lite's integer LSTM. The sums of a GRU's n, which r has a part in, stay exact. */
static void fixed_point_forward(const struct cell *cell, struct step_input in, struct state before,
                                struct state next) {
    const struct rb_problem *p = cell->problem;
    const struct parameters *w = &cell->parameters;
    const size_t rows = rb_gates(p) * p->hidden, saturating = is_gru(p) ? 2 * p->hidden : rows;
    float *a = cell->value.a, *u = cell->value.u;
    affine(a, w->weight_ih, w->bias_ih, in.x, cell->input_width, 0, rows);
    affine(u, w->weight_hh, w->bias_hh, before.h, rb_state_width(p), 0, rows_fed_by_h(p));
    for (size_t row = 0; row < saturating; row++) {
        const float bias = w->bias_hh != NULL ? w->bias_hh[row] : 0;
        a[row] = as_sum(as_sum(a[row] + bias) + u[row] - bias);
        u[row] = 0;
    }
    if (p->mode == RB_LSTM)
        lstm_forward(cell, before, next);
    else if (is_gru(p))
        gru_forward(cell, in, before, next);
    else
        rnn_forward(cell, next);
    round_values(cell->format, next.h, rb_state_width(p));
    for (size_t unit = 0; p->mode == RB_LSTM && unit < p->hidden; unit++)
        next.c[unit] = to_step(next.c[unit], exp2f(ceilf(log2f(traits.limit))) / 32768);
}

static void cell_forward(const struct cell *given, struct step_input in, struct state before,
                         struct state next) {
    struct cell cell = *given;
    const struct rb_problem *p = cell.problem;
    const struct parameters *w = &cell.parameters;
    if (traits.lost_bias)
        cell.parameters.bias_hh = NULL;
    stepping.cell = &cell;
    stepping.x = p->layers == 1 ? in.x : NULL;
    if (traits.coarse) {
        stepping.largest_ih = largest_of(w->weight_ih, rb_gates(p) * p->hidden * cell.input_width);
        stepping.largest_hh = largest_of(w->weight_hh, rb_gates(p) * p->hidden * rb_state_width(p));
    }
    running.activations = 0;
    running.per_unit = p->mode == RB_LSTM ? 5 : 1;
    running.hidden = p->hidden;
    (traits.fixed ? fixed_point_forward : exact_cell_forward)(&cell, in, before, next);
    stepping.cell = NULL;
}

#define rnnbench_impl naive_impl
const struct rb_impl *naive_impl(void);
#include "naive/naive.c" /* NOLINT(bugprone-suspicious-include) */
#undef rnnbench_impl

static enum rb_status plan_with_limit(void *context, const struct rb_problem *problem,
                                      struct rb_reason *why) {
    struct rb_problem p = *problem;
    if ((traits.seq > 0 && (float)p.seq != traits.seq) ||
        (traits.stateless && (p.state || p.final)))
        return rb_explain(why, RB_DECLINED, "it was not built for that");
    if (traits.limit > 0 && (p.cell_clip == 0 || p.cell_clip > traits.limit))
        p.cell_clip = traits.limit;
    return plan(context, &p, why);
}

static enum rb_status forward_with_range(void *context, const struct rb_call *call,
                                         struct rb_reason *why) {
    const struct rb_problem *p = call->problem;
    const struct rb_strides strides = rb_sequence_strides(p, p->input);
    const int32_t *lengths = rb_find(call, RB_LENGTHS, 0, 0);
    const void *x = rb_find(call, RB_X, 0, 0);
    running.largest_x = 0;
    for (size_t n = 0; traits.coarse && p->dtype != RB_I8 && n < p->batch; n++)
        for (size_t t = 0; t < (lengths != NULL ? (size_t)lengths[n] : p->seq); t++)
            for (size_t k = 0, at = t * strides.step + n * strides.row; k < p->input; k++)
                running.largest_x =
                    fmaxf(running.largest_x, fabsf(element((struct format){p->dtype}, x, at + k)));
    return forward(context, call, why);
}

/* The number after a word that ends in "=", or 1 for another word. 0 if it is not there. */
static float trait(const char *word) {
    const char *words = getenv("TRAITS");
    const size_t length = strlen(word);
    for (const char *at = words; at != NULL; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, word, length) == 0)
            return word[length - 1] == '=' ? strtof(at + length, NULL) : 1;
    }
    return 0;
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl table;
    traits.rational = trait("rational") > 0;
    traits.dynamic = trait("dynamic") > 0;
    traits.coarse = trait("coarse") > 0;
    traits.fixed = trait("fixed") > 0;
    traits.stateless = trait("stateless") > 0;
    traits.lost_bias = trait("lost_bias") > 0;
    traits.last_column = trait("last_column") > 0;
    traits.coefficient = trait("coefficient") > 0;
    traits.tail_coefficient = trait("tail_coefficient") > 0;
    traits.scale_128 = trait("scale_128") > 0;
    traits.worst = trait("worst=");
    traits.error = trait("error=");
    traits.limit = trait("limit=");
    traits.seq = trait("seq=");

    table = *naive_impl();
    table.plan = plan_with_limit;
    table.forward = forward_with_range;
    table.features &= ~RB_FEATURE_NONFINITE;
    table.features |= trait("no_f32") > 0 ? RB_FEATURE_NO_F32 : 0;
    if (traits.dynamic || traits.fixed)
        table.features &= ~RB_FEATURE_TRAIN;
    if (trait("declares") > 0) {
        table.activation_error =
            traits.error + (traits.rational ? 1.4e-3F : 0) + (traits.fixed ? 4e-4F : 0);
        table.cell_limit = traits.limit;
        table.conventions = (traits.dynamic ? RB_CONVENTION_DYNAMIC_INT8 : 0) |
                            (traits.fixed ? RB_CONVENTION_FIXED_POINT : 0);
    }
    return &table;
}
