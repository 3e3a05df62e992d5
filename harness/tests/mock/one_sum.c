/* An honest LSTM that keeps one running sum for a gate, as a GEMM with beta = 1 does: the biases,
 * the input's terms, then the state's. With STATE_FIRST set, the last two change places. */
#include <math.h>
#include <rnnbench.h>
#include <stdlib.h>
#include <string.h>

static float added(float sum, const float *weights, const float *values, size_t count) {
    for (size_t k = 0; k < count; k++)
        sum += weights[k] * values[k];
    return sum;
}

static float logistic(float x) {
    return 1 / (1 + expf(-x));
}

/* Updates c, and writes o*tanh(c) to `out`. */
static void step(const struct rb_call *call, const float *x, const float *h, float *c, float *out) {
    const size_t input = call->problem->input, hidden = call->problem->hidden;
    const size_t state = rb_state_width(call->problem);
    const float *weight_ih = rb_find(call, RB_WEIGHT_IH, 0, 0);
    const float *weight_hh = rb_find(call, RB_WEIGHT_HH, 0, 0);
    const float *bias_ih = rb_find(call, RB_BIAS_IH, 0, 0);
    const float *bias_hh = rb_find(call, RB_BIAS_HH, 0, 0);
    const bool state_first = getenv("STATE_FIRST") != NULL;
    for (size_t unit = 0; unit < hidden; unit++) {
        float sums[4];
        for (size_t gate = 0; gate < 4; gate++) {
            const size_t row = gate * hidden + unit;
            const float *of_x = weight_ih + row * input, *of_h = weight_hh + row * state;
            const float bias = bias_ih != NULL ? bias_ih[row] + bias_hh[row] : 0;
            sums[gate] = state_first ? added(added(bias, of_h, h, state), of_x, x, input)
                                     : added(added(bias, of_x, x, input), of_h, h, state);
        }
        c[unit] = logistic(sums[1]) * c[unit] + logistic(sums[0]) * tanhf(sums[2]);
        out[unit] = logistic(sums[3]) * tanhf(c[unit]);
    }
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    const struct rb_problem *p = call->problem;
    const size_t state = rb_state_width(p);
    const float *weight_hr = rb_find(call, RB_WEIGHT_HR, 0, 0);
    const float *x = rb_find(call, RB_X, 0, 0), *h = rb_find(call, RB_H0, 0, 0);
    float *y = rb_find(call, RB_Y, 0, 0), *c = rb_find(call, RB_CN, 0, 0);
    float *out = malloc(p->hidden * sizeof *out);
    if (out == NULL)
        return rb_explain(why, RB_FAILED, "out of memory");

    memcpy(c, rb_find(call, RB_C0, 0, 0), p->batch * p->hidden * sizeof *c);
    for (size_t t = 0; t < p->seq; t++) {
        for (size_t row = 0; row < p->batch; row++) {
            step(call, x + row * p->input, h + row * state, c + row * p->hidden, out);
            for (size_t k = 0; k < state; k++)
                y[row * state + k] =
                    p->proj != 0 ? added(0, weight_hr + k * p->hidden, out, p->hidden) : out[k];
        }
        h = y;
        x += p->batch * p->input;
        y += p->batch * state;
    }
    memcpy(rb_find(call, RB_HN, 0, 0), h, p->batch * state * sizeof *h);
    free(out);
    return RB_OK;
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = RB_FEATURE_LSTM | RB_FEATURE_PROJ | RB_FEATURE_NO_BIAS,
        .version = "one sum",
        .forward = forward,
    };
    return &impl;
}
