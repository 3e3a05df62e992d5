/* A plugin from one step of an LSTM in Keras's layout: gates i, f, c and o, matrices of
 * [inputs][4 * units], and one bias. rnnbench_glue.h adds steps, rows, layers and directions.
 *
 *   cc -O2 -shared -fPIC $(pkg-config --cflags rnnbench) keras_lstm.c -o keras_lstm.so -lm
 *   rnnbench check --impl ./keras_lstm.so
 */
#include <math.h>
#include <rnnbench_glue.h>

static float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

static void lstm_step(const struct rb_step_layer *layer, const struct rb_step *step) {
    const size_t units = layer->hidden;
    float *z = step->scratch, *h = step->h, *c = step->c;
    for (size_t k = 0; k < 4 * units; k++) {
        z[k] = layer->bias[k];
        for (size_t i = 0; i < layer->input; i++)
            z[k] += step->x[i] * layer->weight_ih[i * 4 * units + k];
        for (size_t i = 0; i < units; i++)
            z[k] += h[i] * layer->weight_hh[i * 4 * units + k];
    }
    for (size_t k = 0; k < units; k++) {
        c[k] = sigmoid(z[units + k]) * c[k] + sigmoid(z[k]) * tanhf(z[2 * units + k]);
        h[k] = sigmoid(z[3 * units + k]) * tanhf(c[k]);
    }
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_step_kernel kernel = {.features = RB_FEATURE_LSTM,
                                                 .lstm_gates = "ifco",
                                                 .transposed = true,
                                                 .summed_biases = true,
                                                 .step = lstm_step};
    return rb_step_impl(&kernel);
}
