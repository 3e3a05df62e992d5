/* A library of one step and one row, wrapped with rnnbench_glue.h. It has every cell, and keeps its
 * gates as ONNX does. These variables change it:
 *
 *   TRANSPOSED, SUMMED      its matrices are [inputs][gates], and it has one bias
 *   HIDDEN, SEQ, BATCH      it declines any other
 *   STATELESS, THREADS      it declines initial and final states, or any other team
 *   UNCLAIMED               feature bits to leave out
 *   GATES                   the order that the glue asks for, which should be the library's
 *   FAULT                   one of those that `has` is asked about below
 */
#include <math.h>
#include <rnnbench_glue.h>
#include <unistd.h>

enum { LSTM_I, LSTM_O, LSTM_F, LSTM_G };
enum { GRU_Z, GRU_R, GRU_N };
enum { VECTOR = 8, MOST_TENSORS = 64 };

static const char *fault;
static bool transposed;
static struct rb_impl walker;

static bool has(const char *name) {
    return fault != NULL && strcmp(fault, name) == 0;
}

static size_t setting(const char *name) {
    const char *text = getenv(name);
    return text != NULL ? strtoul(text, NULL, 0) : 0;
}

static float sigmoid(float x) {
    if (has("hard_sigmoid"))
        return fmaxf(0, fminf(1, x / 5 + 0.5F));
    return 1 / (1 + expf(-x));
}

/* The mistyped form is off by about 1%. */
static float squash(float x) {
    return has("mistyped_tanh") ? tanhf(1.03F * x) : tanhf(x);
}

static void multiply(float *to, const float *matrix, size_t rows, size_t first, size_t count,
                     const float *vector, size_t columns) {
    for (size_t row = first; row < first + count; row++) {
        to[row] = 0;
        for (size_t i = 0; i < columns; i++)
            to[row] += vector[i] * matrix[transposed ? i * rows + row : row * columns + i];
    }
}

static void step_lstm(const struct rb_step_layer *layer, const struct rb_step *step, float *sums) {
    const size_t units = layer->hidden, proj = layer->problem->proj;
    float *out = proj != 0 ? sums + 4 * units : step->h, *c = step->c;
    const float forget_bias = has("forget_bias") ? 1 : 0;
    for (size_t k = 0; k < units; k++) {
        float peep[3] = {0};
        for (size_t i = 0; layer->peephole != NULL && i < 3; i++)
            peep[i] = layer->peephole[i * units + k];
        const float i = sigmoid(sums[LSTM_I * units + k] + peep[0] * c[k]);
        const float f = sigmoid(sums[LSTM_F * units + k] + peep[1] * c[k] + forget_bias);
        c[k] = f * c[k] + i * squash(sums[LSTM_G * units + k]);
        if (has("cell_clamped"))
            c[k] = fmaxf(-10, fminf(10, c[k]));
        out[k] = sigmoid(sums[LSTM_O * units + k] + peep[2] * c[k]) * squash(c[k]);
    }
    multiply(step->h, layer->weight_hr, proj, 0, proj, out, units);
}

/* `a` and `u` are as in rnnbench.h. */
static void step_gru(const struct rb_step_layer *layer, const struct rb_step *step, float *a,
                     float *u) {
    const enum rb_mode mode = layer->problem->mode;
    const bool classic = (mode == RB_GRU_CLASSIC || mode == RB_AUGRU_CLASSIC) != has("other_gru");
    const size_t units = layer->hidden, n = GRU_N * units;
    float *r = a + GRU_R * units;
    for (size_t k = 0; k < n; k++)
        a[k] = sigmoid(a[k] + u[k]);
    for (size_t k = 0; classic && k < units; k++)
        r[k] *= step->h[k];
    if (classic)
        multiply(u, layer->weight_hh, 3 * units, n, units, r, units);
    for (size_t k = 0; k < units; k++) {
        float bias = 0;
        if (layer->bias_hh != NULL)
            bias = classic ? layer->bias_hh[n + k] : 0;
        else if (rb_summed_bias_count(layer->problem) > 3 * units)
            bias = layer->bias[3 * units + k];
        const float next = squash(a[n + k] + (classic ? 1 : r[k]) * (u[n + k] + bias));
        float z = (1 - step->attention) * a[GRU_Z * units + k];
        if (has("update_inverted"))
            z = 1 - z;
        step->h[k] = (1 - z) * next + z * step->h[k];
    }
}

static void spoil_step(const struct rb_step_layer *layer, const struct rb_step *step) {
    static size_t nth;
    const struct rb_problem *p = layer->problem;
    nth = step->is_first ? 0 : nth + 1;
    for (size_t k = p->hidden - p->hidden % VECTOR; has("tail") && k < p->hidden; k++)
        step->h[k] *= 0.9F;
    if ((has("from_step_3") && nth >= 3) || (has("upper_layers") && layer->input != p->input) ||
        (has("single_row") && p->batch == 1) || (has("late_steps") && nth >= 100))
        for (size_t k = 0; k < p->hidden; k++)
            step->h[k] += 0.1F;
    if (has("slow"))
        usleep(4000);
    while (has("hang") && p->batch > 100)
        pause();
}

static void take_step(const struct rb_step_layer *layer, const struct rb_step *step) {
    const struct rb_problem *p = layer->problem;
    const size_t rows = rb_gates(p) * p->hidden;
    float *a = step->scratch, *u = a + rows;
    multiply(a, layer->weight_ih, rows, 0, rows, step->x, layer->input);
    multiply(u, layer->weight_hh, rows, 0, rows, step->h, rb_state_width(p) - has("last_column"));
    for (size_t k = 0; k < rows; k++) {
        a[k] += layer->bias[k];
        u[k] += layer->bias_hh != NULL ? layer->bias_hh[k] : 0;
    }
    if (rb_gates(p) == 3) {
        step_gru(layer, step, a, u);
    } else {
        for (size_t k = 0; k < rows; k++)
            a[k] += u[k];
        if (p->mode == RB_LSTM)
            step_lstm(layer, step, a);
        for (size_t k = 0; p->mode == RB_RNN_TANH && k < rows; k++)
            step->h[k] = squash(a[k]);
    }
    spoil_step(layer, step);
}

static bool spoil_biases(struct rb_step_layer *layer) {
    for (size_t k = 0; fault != NULL && k < rb_gates(layer->problem) * layer->hidden; k++) {
        if (has("biases_summed") || has("bias_doubled"))
            layer->bias[k] += layer->bias_hh[k];
        if (has("biases_summed") || has("bias_lost") || (has("one_bias_lost") && k < layer->hidden))
            layer->bias_hh[k] = 0;
    }
    return true;
}

static const char *decline(const struct rb_problem *p) {
    if (setting("STATELESS") && (p->state || p->final))
        return "it keeps its states to itself";
    const size_t sizes[][2] = {
        {setting("HIDDEN"), p->hidden}, {setting("SEQ"), p->seq}, {setting("BATCH"), p->batch}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (sizes[i][0] != 0 && sizes[i][0] != sizes[i][1])
            return "it was compiled for other sizes";
    return NULL;
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    const size_t threads = setting("THREADS");
    if (threads != 0 && threads != setting("OMP_NUM_THREADS"))
        return rb_explain(why, RB_DECLINED, "it was compiled for another team");
    struct rb_problem p = *problem;
    if (has("batch_first"))
        p.layout = RB_NTC;
    if (has("reverse_ignored") && p.direction == RB_REV)
        p.direction = RB_FWD;
    return walker.plan(context, &p, why);
}

/* The role that the library takes the tensor for; RB_DY is none that it looks for. */
static enum rb_role role_taken(enum rb_role role) {
    if (role != RB_H0 && role != RB_C0 && role != RB_HN && role != RB_CN)
        return role;
    const bool initial = role == RB_H0 || role == RB_C0;
    if ((has("states_ignored") && initial) || (has("cell_ignored") && role == RB_C0))
        return RB_DY;
    if (has(initial ? "states_swapped" : "finals_swapped"))
        return role == RB_H0 || role == RB_HN ? role + 1 : role - 1;
    return role;
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    if (fault == NULL || call->count > MOST_TENSORS)
        return walker.forward(context, call, why);
    struct rb_tensor tensors[MOST_TENSORS];
    const struct rb_tensor *pointers[MOST_TENSORS];
    for (size_t i = 0; i < call->count; i++) {
        tensors[i] = *call->tensors[i];
        tensors[i].role = role_taken(tensors[i].role);
        pointers[i] = &tensors[i];
    }
    struct rb_call edited = *call;
    edited.tensors = pointers;
    const enum rb_status status = walker.forward(context, &edited, why);
    const struct rb_problem *p = call->problem;
    float *y = rb_find(call, RB_Y, 0, 0);
    for (size_t t = 0; t < p->seq; t++) {
        float *last = y + ((t + 1) * p->batch - 1) * rb_output_width(p);
        for (size_t k = 0; has("last_row") && k < rb_output_width(p); k++)
            last[k] += 0.1F;
        for (size_t k = p->hidden; has("second_direction") && k < rb_output_width(p); k++)
            for (size_t row = 0; row < p->batch; row++)
                y[(t * p->batch + row) * rb_output_width(p) + k] += 0.1F;
    }
    return status;
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_step_kernel kernel = {.features = RB_FEATURE_RNN_TANH | RB_FEATURE_LSTM |
                                                       RB_FEATURE_GRU | RB_FEATURE_GRU_CLASSIC |
                                                       RB_FEATURE_AUGRU | RB_FEATURE_AUGRU_CLASSIC |
                                                       RB_FEATURE_PROJ | RB_FEATURE_PEEPHOLE,
                                           .step = take_step,
                                           .decline = decline,
                                           .prepare = spoil_biases};
    const char *gates = getenv("GATES");
    fault = getenv("FAULT");
    transposed = setting("TRANSPOSED");
    kernel.lstm_gates = gates != NULL ? gates : "iofc";
    kernel.gru_gates = gates != NULL ? gates : "zrh";
    kernel.transposed = transposed != has("transposed");
    kernel.summed_biases = setting("SUMMED");
    struct rb_impl *impl = rb_step_impl(&kernel);
    walker = *impl;
    impl->features &= ~(uint64_t)setting("UNCLAIMED");
    impl->plan = plan;
    impl->forward = forward;
    return impl;
}
