/* Helpers for wrapping an existing library as a plugin, in C or C++. They need only rnnbench.h.
 *
 *   rb_copy_weights, rb_copy_bias, rb_sum_biases  put parameters in the library's order.
 *   rb_step_impl  makes a whole plugin of a function that computes one step of one row.
 *
 * An order of gates is a letter for each gate, as the library stores them: i, f, g (or c) and o for
 * an LSTM; r, z (or u) and n (or h) for a GRU. Keras has "ifco" and "zrh", and ONNX "iofc" and
 * "zrh". NULL is the order of rnnbench.h, which is PyTorch's. A plain RNN ignores the order.
 */
#ifndef RNNBENCH_GLUE_H
#define RNNBENCH_GLUE_H

#include <stdlib.h>

#include "rnnbench.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Copying parameters. Each function returns false, and writes nothing, if `order` does not name
 * every gate of the mode once. */

/* source[k] becomes the position in rnnbench.h of the library's gate k. */
static inline bool rb_find_gates(const struct rb_problem *p, const char *order, size_t source[4]) {
    const size_t gates = rb_gates(p);
    for (size_t k = 0; k < 4; k++)
        source[k] = k;
    if (order == NULL || gates == 1)
        return true;
    if (strlen(order) != gates)
        return false;
    const char *letters = gates == 4 ? "ifgoifco" : "rznruh";
    unsigned found = 0;
    for (size_t k = 0; k < gates; k++) {
        const char *letter = strchr(letters, order[k]);
        if (letter == NULL)
            return false;
        source[k] = (size_t)(letter - letters) % gates;
        found |= 1U << source[k];
    }
    return found == (1U << gates) - 1;
}

/* Copies RB_WEIGHT_IH, RB_WEIGHT_HH or RB_WEIGHT_HR, of any type. `to` gets the tensor's own shape,
 * such as [G*H][I], or if `transposed` [I][G*H]. RB_WEIGHT_HR has no gates. */
static inline bool rb_copy_weights(const struct rb_call *call, enum rb_role role, size_t layer,
                                   size_t direction, const char *order, bool transposed, void *to) {
    const struct rb_problem *p = call->problem;
    size_t source[4];
    if (!rb_find_gates(p, order, source))
        return false;
    const char *from = (const char *)rb_find(call, role, layer, direction);
    const size_t bytes = rb_dtype_bytes(p->dtype);
    const bool has_gates = role != RB_WEIGHT_HR;
    const size_t rows = has_gates ? rb_gates(p) * p->hidden : p->proj;
    const size_t columns = role == RB_WEIGHT_IH ? rb_input_width(p, layer)
                           : has_gates          ? rb_state_width(p)
                                                : p->hidden;
    for (size_t row = 0; row < rows; row++) {
        const size_t own = has_gates ? source[row / p->hidden] * p->hidden + row % p->hidden : row;
        const char *elements = from + own * columns * bytes;
        if (!transposed)
            memcpy((char *)to + row * columns * bytes, elements, columns * bytes);
        for (size_t column = 0; transposed && column < columns; column++)
            memcpy((char *)to + (column * rows + row) * bytes, elements + column * bytes, bytes);
    }
    return true;
}

/* Copies RB_BIAS_IH, RB_BIAS_HH or RB_WEIGHT_SCALES into G*H floats: zeros if the case has none. */
static inline bool rb_copy_bias(const struct rb_call *call, enum rb_role role, size_t layer,
                                size_t direction, const char *order, float *to) {
    const size_t hidden = call->problem->hidden;
    size_t source[4];
    if (!rb_find_gates(call->problem, order, source))
        return false;
    const float *from = (const float *)rb_find(call, role, layer, direction);
    for (size_t i = 0; i < rb_gates(call->problem) * hidden; i++)
        to[i] = from != NULL ? from[source[i / hidden] * hidden + i % hidden] : 0;
    return true;
}

/* The floats that rb_sum_biases writes. */
static inline size_t rb_summed_bias_count(const struct rb_problem *p) {
    return (rb_gates(p) + (p->mode == RB_GRU || p->mode == RB_AUGRU ? 1 : 0)) * p->hidden;
}

/* b_ih + b_hh for each gate. In RB_GRU and RB_AUGRU, r multiplies b_hh[n], so that one cannot be
 * summed: gate n gets b_ih[n] alone, and b_hh[n] follows as a fourth block of H floats. */
static inline bool rb_sum_biases(const struct rb_call *call, size_t layer, size_t direction,
                                 const char *order, float *to) {
    const struct rb_problem *p = call->problem;
    const size_t hidden = p->hidden, count = rb_gates(p) * hidden, gate_n = 2;
    size_t source[4];
    if (!rb_find_gates(p, order, source))
        return false;
    (void)rb_copy_bias(call, RB_BIAS_IH, layer, direction, order, to);
    const float *bias_hh = (const float *)rb_find(call, RB_BIAS_HH, layer, direction);
    for (size_t i = 0; i < count; i++) {
        const size_t gate = source[i / hidden], unit = i % hidden;
        const float value = bias_hh != NULL ? bias_hh[gate * hidden + unit] : 0;
        if (gate == gate_n && rb_summed_bias_count(p) > count)
            to[count + unit] = value;
        else
            to[i] += value;
    }
    return true;
}

/* A plugin from a kernel of one step and one row, for fp32 inference. */

/* One direction of one layer, with its parameters as the kernel asked for them. */
struct rb_step_layer {
    const struct rb_problem *problem;
    size_t input, hidden;                     /* I and H */
    float *weight_ih, *weight_hh, *weight_hr; /* The last is NULL without projection. */
    float *bias, *bias_hh; /* b_ih and b_hh; with `summed_biases`, their sum and NULL. */
    const float *peephole; /* As in rnnbench.h, or NULL. */
    void *object;          /* For `prepare` to set: the library's own layer. */
    size_t object_bytes;   /* For `prepare` to set: the memory that `object` holds. */
};

struct rb_step {
    const float *x;  /* [I] */
    float *h, *c;    /* [R] and [H], to be replaced with the next states. Only an LSTM uses c. */
    float *scratch;  /* 2*G*H floats */
    float attention; /* Of an AUGRU. */
    bool is_first;   /* A row's steps come in order, so a library may keep the states itself. */
};

/* Only `features` and `step` are required. */
struct rb_step_kernel {
    uint64_t features; /* The modes, and any options of the cell itself, such as RB_FEATURE_PROJ. */
    const char *lstm_gates, *gru_gates;
    bool transposed;    /* As in rb_copy_weights. */
    bool summed_biases; /* As in rb_sum_biases. */
    void (*step)(const struct rb_step_layer *layer, const struct rb_step *step);
    /* Why the library cannot take the problem, or NULL if it can. */
    const char *(*decline)(const struct rb_problem *problem);
    /* Follows each copy of the parameters, and returns false if it fails. */
    bool (*prepare)(struct rb_step_layer *layer);
    /* Frees an `object` that is not NULL. */
    void (*release)(void *object);
};

/* What rb_step_impl adds to a kernel's features. */
#define RB_STEP_FEATURES                                                                           \
    (RB_FEATURE_LAYERS | RB_FEATURE_REV | RB_FEATURE_BI | RB_FEATURE_BI_SUM | RB_FEATURE_NO_BIAS | \
     RB_FEATURE_NO_STATE | RB_FEATURE_NO_FINAL | RB_FEATURE_ADD | RB_FEATURE_INPLACE |             \
     RB_FEATURE_LENGTHS | RB_FEATURE_NTC | RB_FEATURE_PADDED)

/* Everything from here to rb_step_impl is internal. Each buffer is allocated by itself, so that the
 * checks see a kernel write past it. */

struct rb_walker {
    struct rb_problem problem;
    struct rb_step_layer *layers; /* [L*D] */
    size_t layer_count;
    float *h, *c, *scratch;
    float *outputs[2]; /* [T][Y] of one row: the layers write them by turns. */
    size_t weights_bytes, scratch_bytes;
    bool lacks_memory;
};

static inline const struct rb_step_kernel **rb_walked_kernel(void) {
    static const struct rb_step_kernel *kernel;
    return &kernel;
}

static inline const char *rb_walked_order(const struct rb_problem *p) {
    const struct rb_step_kernel *kernel = *rb_walked_kernel();
    return p->mode == RB_LSTM ? kernel->lstm_gates : kernel->gru_gates;
}

static inline float *rb_walker_floats(struct rb_walker *walker, size_t count, size_t *total) {
    float *block = count > 0 ? (float *)malloc(count * sizeof(float)) : NULL;
    if (count > 0 && block == NULL)
        walker->lacks_memory = true;
    *total += count * sizeof(float);
    return block;
}

static inline void rb_walker_release(struct rb_step_layer *layer) {
    const struct rb_step_kernel *kernel = *rb_walked_kernel();
    if (layer->object != NULL && kernel->release != NULL)
        kernel->release(layer->object);
    layer->object = NULL;
    layer->object_bytes = 0;
}

static inline void rb_walker_clear(struct rb_walker *walker) {
    for (size_t i = 0; i < walker->layer_count; i++) {
        struct rb_step_layer *layer = &walker->layers[i];
        rb_walker_release(layer);
        free(layer->weight_ih);
        free(layer->weight_hh);
        free(layer->weight_hr);
        free(layer->bias);
        free(layer->bias_hh);
    }
    free(walker->layers);
    free(walker->h);
    free(walker->c);
    free(walker->scratch);
    free(walker->outputs[0]);
    free(walker->outputs[1]);
    memset(walker, 0, sizeof *walker);
}

static inline enum rb_status rb_walker_open(const struct rb_config *config, void **context,
                                            struct rb_reason *why) {
    (void)config;
    *context = calloc(1, sizeof(struct rb_walker));
    return *context != NULL ? RB_OK : rb_explain(why, RB_FAILED, "out of memory");
}

static inline void rb_walker_close(void *context) {
    rb_walker_clear((struct rb_walker *)context);
    free(context);
}

static inline void rb_walker_add_layer(struct rb_walker *walker) {
    const struct rb_problem *p = &walker->problem;
    const bool summed = (*rb_walked_kernel())->summed_biases;
    const size_t rows = rb_gates(p) * p->hidden, index = walker->layer_count++;
    size_t *total = &walker->weights_bytes;
    struct rb_step_layer *layer = &walker->layers[index];
    layer->problem = p;
    layer->input = rb_input_width(p, index / rb_directions(p));
    layer->hidden = p->hidden;
    layer->weight_ih = rb_walker_floats(walker, rows * layer->input, total);
    layer->weight_hh = rb_walker_floats(walker, rows * rb_state_width(p), total);
    layer->weight_hr = rb_walker_floats(walker, p->proj * p->hidden, total);
    layer->bias = rb_walker_floats(walker, summed ? rb_summed_bias_count(p) : rows, total);
    layer->bias_hh = rb_walker_floats(walker, summed ? 0 : rows, total);
}

static inline enum rb_status rb_walker_plan(void *context, const struct rb_problem *problem,
                                            struct rb_reason *why) {
    struct rb_walker *walker = (struct rb_walker *)context;
    const struct rb_step_kernel *kernel = *rb_walked_kernel();
    const struct rb_problem *p = &walker->problem;
    rb_walker_clear(walker);
    /* An older harness sends a shorter struct. */
    memcpy(&walker->problem, problem, problem->size < sizeof *p ? problem->size : sizeof *p);
    size_t source[4];
    if (p->dtype != RB_F32 || p->pass != RB_INFER)
        return rb_explain(why, RB_FAILED, "rb_step_impl is for fp32 inference alone");
    if (!rb_find_gates(p, rb_walked_order(p), source))
        return rb_explain(why, RB_FAILED,
                          p->mode == RB_LSTM
                              ? "lstm_gates must have each of i, f, g (or c) and o once"
                              : "gru_gates must have each of r, z (or u) and n (or h) once");
    const char *refusal = kernel->decline != NULL ? kernel->decline(p) : NULL;
    if (refusal != NULL)
        return rb_explain(why, RB_DECLINED, refusal);

    const size_t count = p->layers * rb_directions(p), outputs = p->seq * rb_output_width(p);
    size_t *total = &walker->scratch_bytes;
    walker->layers = (struct rb_step_layer *)calloc(count, sizeof *walker->layers);
    if (walker->layers == NULL)
        return rb_explain(why, RB_FAILED, "out of memory");
    while (walker->layer_count < count)
        rb_walker_add_layer(walker);
    walker->h = rb_walker_floats(walker, rb_state_width(p), total);
    walker->c = rb_walker_floats(walker, p->hidden, total);
    walker->scratch = rb_walker_floats(walker, 2 * rb_gates(p) * p->hidden, total);
    walker->outputs[0] = rb_walker_floats(walker, outputs, total);
    walker->outputs[1] = rb_walker_floats(walker, p->layers > 1 ? outputs : 0, total);
    return walker->lacks_memory ? rb_explain(why, RB_FAILED, "out of memory") : RB_OK;
}

static inline enum rb_status rb_walker_weights(void *context, const struct rb_call *call,
                                               struct rb_reason *why) {
    struct rb_walker *walker = (struct rb_walker *)context;
    const struct rb_step_kernel *kernel = *rb_walked_kernel();
    const struct rb_problem *p = &walker->problem;
    const char *order = rb_walked_order(p);
    const bool transposed = kernel->transposed;
    for (size_t i = 0; i < walker->layer_count; i++) {
        struct rb_step_layer *layer = &walker->layers[i];
        const size_t l = i / rb_directions(p), d = i % rb_directions(p);
        rb_walker_release(layer);
        (void)rb_copy_weights(call, RB_WEIGHT_IH, l, d, order, transposed, layer->weight_ih);
        (void)rb_copy_weights(call, RB_WEIGHT_HH, l, d, order, transposed, layer->weight_hh);
        if (p->proj != 0)
            (void)rb_copy_weights(call, RB_WEIGHT_HR, l, d, order, transposed, layer->weight_hr);
        if (kernel->summed_biases) {
            (void)rb_sum_biases(call, l, d, order, layer->bias);
        } else {
            (void)rb_copy_bias(call, RB_BIAS_IH, l, d, order, layer->bias);
            (void)rb_copy_bias(call, RB_BIAS_HH, l, d, order, layer->bias_hh);
        }
        layer->peephole = (const float *)rb_find(call, RB_WEIGHT_PEEPHOLE, l, d);
        if (kernel->prepare != NULL && !kernel->prepare(layer))
            return rb_explain(why, RB_FAILED, "the kernel's `prepare` failed");
    }
    return RB_OK;
}

/* Sets `count` floats, or adds to them. NULL stands for zeros. */
static inline void rb_walker_put(float *to, const float *from, size_t count, bool adds) {
    for (size_t i = 0; i < count; i++) {
        const float value = from != NULL ? from[i] : 0;
        to[i] = adds ? to[i] + value : value;
    }
}

/* The call's tensors that are no parameters; NULL where the case has none. */
struct rb_walked_call {
    const float *x, *h0, *c0, *attention;
    const int32_t *lengths;
    float *y, *hn, *cn;
};

/* Takes one row through one direction of one layer: layers[index]. */
static inline void rb_walker_walk(const struct rb_walker *walker, const struct rb_walked_call *call,
                                  size_t index, size_t row, size_t length) {
    const struct rb_problem *p = &walker->problem;
    const size_t layer = index / rb_directions(p), direction = index % rb_directions(p);
    const size_t width = rb_state_width(p), output_width = rb_output_width(p);
    const size_t h_at = (index * p->batch + row) * width;
    const size_t c_at = (index * p->batch + row) * p->hidden;
    const struct rb_strides strides = rb_sequence_strides(p, p->input);
    const float *input = layer > 0 ? walker->outputs[(layer - 1) % 2] : call->x + row * strides.row;
    const size_t input_stride = layer > 0 ? output_width : strides.step;
    float *output = walker->outputs[layer % 2] + (p->direction == RB_BI ? direction * width : 0);

    rb_walker_put(walker->h, call->h0 != NULL ? call->h0 + h_at : NULL, width, false);
    rb_walker_put(walker->c, call->c0 != NULL ? call->c0 + c_at : NULL, p->hidden, false);
    for (size_t i = 0; i < length; i++) {
        const size_t t = p->direction == RB_REV || direction == 1 ? length - 1 - i : i;
        const float attention = call->attention != NULL ? call->attention[t * p->batch + row] : 0;
        const struct rb_step step = {input + t * input_stride, walker->h, walker->c,
                                     walker->scratch,          attention, i == 0};
        (*rb_walked_kernel())->step(&walker->layers[index], &step);
        rb_walker_put(output + t * output_width, walker->h, width,
                      p->direction == RB_BI_SUM && direction == 1);
    }
    if (call->hn != NULL)
        rb_walker_put(call->hn + h_at, walker->h, width, p->req == RB_ADD);
    if (call->cn != NULL)
        rb_walker_put(call->cn + c_at, walker->c, p->hidden, p->req == RB_ADD);
}

static inline enum rb_status rb_walker_forward(void *context, const struct rb_call *call,
                                               struct rb_reason *why) {
    (void)why;
    const struct rb_walker *walker = (const struct rb_walker *)context;
    const struct rb_problem *p = &walker->problem;
    const struct rb_walked_call tensors = {(const float *)rb_find(call, RB_X, 0, 0),
                                           (const float *)rb_find(call, RB_H0, 0, 0),
                                           (const float *)rb_find(call, RB_C0, 0, 0),
                                           (const float *)rb_find(call, RB_ATTENTION, 0, 0),
                                           (const int32_t *)rb_find(call, RB_LENGTHS, 0, 0),
                                           (float *)rb_find(call, RB_Y, 0, 0),
                                           (float *)rb_find(call, RB_HN, 0, 0),
                                           (float *)rb_find(call, RB_CN, 0, 0)};
    const size_t width = rb_output_width(p);
    const struct rb_strides strides = rb_sequence_strides(p, width);
    const float *top = walker->outputs[(p->layers - 1) % 2];
    for (size_t row = 0; row < p->batch; row++) {
        const size_t length = tensors.lengths != NULL ? (size_t)tensors.lengths[row] : p->seq;
        for (size_t index = 0; index < walker->layer_count; index++)
            rb_walker_walk(walker, &tensors, index, row, length);
        for (size_t t = 0; t < p->seq; t++)
            rb_walker_put(tensors.y + t * strides.step + row * strides.row,
                          t < length ? top + t * width : NULL, width, p->req == RB_ADD);
    }
    return RB_OK;
}

static inline void rb_walker_report(const void *context, struct rb_report *report) {
    const struct rb_walker *walker = (const struct rb_walker *)context;
    report->weights_bytes = walker->weights_bytes;
    report->scratch_bytes = walker->scratch_bytes;
    for (size_t i = 0; i < walker->layer_count; i++)
        report->weights_bytes += walker->layers[i].object_bytes;
}

/* The table for rnnbench_impl to return, once it has set any more of it, such as `version`. The
 * kernel must live as long as the library, and a source file can have only one. */
static inline struct rb_impl *rb_step_impl(const struct rb_step_kernel *kernel) {
    static struct rb_impl impl;
    *rb_walked_kernel() = kernel;
    impl.size = sizeof impl;
    impl.abi_major = RB_ABI_MAJOR;
    impl.features = kernel->features | RB_STEP_FEATURES;
    impl.open = rb_walker_open;
    impl.plan = rb_walker_plan;
    impl.weights = rb_walker_weights;
    impl.forward = rb_walker_forward;
    impl.report = rb_walker_report;
    impl.close = rb_walker_close;
    return &impl;
}

#ifdef __cplusplus
}
#endif

#endif
