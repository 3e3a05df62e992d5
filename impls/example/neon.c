/* example.c with its products in NEON, to be checked from any machine:
 *
 *   aarch64-linux-gnu-gcc -O2 -shared -fPIC $(pkg-config --cflags rnnbench) neon.c -o neon.so -lm
 *   rnnbench check --impl ./neon.so --emulate neon
 */
#include <arm_neon.h>
#include <math.h>
#include <rnnbench.h>

static float dot(const float *a, const float *b, size_t count) {
    float32x4_t sums = vdupq_n_f32(0);
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        sums = vfmaq_f32(sums, vld1q_f32(a + i), vld1q_f32(b + i));
    float sum = vaddvq_f32(sums);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    const size_t seq = call->problem->seq, batch = call->problem->batch;
    const size_t input = call->problem->input, hidden = call->problem->hidden;
    const float *weight_ih = rb_find(call, RB_WEIGHT_IH, 0, 0);
    const float *weight_hh = rb_find(call, RB_WEIGHT_HH, 0, 0);
    const float *bias_ih = rb_find(call, RB_BIAS_IH, 0, 0);
    const float *bias_hh = rb_find(call, RB_BIAS_HH, 0, 0);
    const float *x = rb_find(call, RB_X, 0, 0);
    const float *h = rb_find(call, RB_H0, 0, 0);
    float *y = rb_find(call, RB_Y, 0, 0);
    float *hn = rb_find(call, RB_HN, 0, 0);
    if (!h || !hn)
        return rb_explain(why, RB_FAILED, "the initial and final states are required");

    for (size_t t = 0; t < seq; t++) {
        for (size_t row = 0; row < batch; row++) {
            for (size_t unit = 0; unit < hidden; unit++) {
                const float a = dot(weight_ih + unit * input, x + row * input, input);
                const float u = dot(weight_hh + unit * hidden, h + row * hidden, hidden);
                y[row * hidden + unit] = tanhf(a + bias_ih[unit] + u + bias_hh[unit]);
            }
        }
        h = y; /* This step's output is the next one's state. */
        x += batch * input;
        y += batch * hidden;
    }
    memcpy(hn, h, batch * hidden * sizeof *h);
    return RB_OK;
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = RB_FEATURE_RNN_TANH,
        .version = "neon example 1",
        .forward = forward,
    };
    return &impl;
}
