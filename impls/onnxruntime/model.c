#include "onnxruntime/model.h"

#include "onnxruntime/onnx.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define JOINED_SHAPE "joined_shape"

/* For each of ONNX's gates, which of ours it is. */
static const struct {
    const char *kind;
    size_t gates[4];
} operators[] = {
    [RB_RNN_TANH] = {"RNN", {0}},          [RB_RNN_RELU] = {"RNN", {0}},
    [RB_LSTM] = {"LSTM", {0, 3, 1, 2}},    [RB_GRU] = {"GRU", {1, 0, 2}},
    [RB_GRU_CLASSIC] = {"GRU", {1, 0, 2}},
};
static const size_t peephole_order[] = {0, 2, 1};
enum { PEEPHOLES = sizeof peephole_order / sizeof *peephole_order };

struct writer {
    struct protobuf *out;
    const struct rb_problem *problem;
    const struct cell_tensors *cells;
};

static struct name name_of(const char *stem, size_t layer) {
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "%s.%zu", stem, layer);
    return name;
}

struct name model_initial_state(size_t kind, size_t layer) {
    return name_of(kind == STATE_H ? "h0" : "c0", layer);
}

struct name model_final_state(size_t kind, size_t layer) {
    return name_of(kind == STATE_H ? "hn" : "cn", layer);
}

/* The operators give [T][D][N][H], which with one direction is already a time-major y. */
static bool transposes_y(const struct rb_problem *p) {
    return p->direction == RB_BI || p->layout == RB_NTC;
}

void model_y_dims(const struct rb_problem *problem, int64_t dims[MODEL_Y_RANK]) {
    const int64_t seq = (int64_t)problem->seq, batch = (int64_t)problem->batch;
    const int64_t sides = problem->direction == RB_BI ? 2 : 1;
    if (problem->layout == RB_NTC) {
        dims[0] = batch;
        dims[1] = seq;
        dims[2] = sides;
    } else {
        dims[0] = seq;
        dims[1] = transposes_y(problem) ? batch : sides;
        dims[2] = transposes_y(problem) ? sides : batch;
    }
    dims[3] = (int64_t)problem->hidden;
}

bool model_is_shared(const struct rb_problem *a, const struct rb_problem *b) {
    return a->mode == b->mode && a->direction == b->direction && a->layers == b->layers &&
           a->input == b->input && a->hidden == b->hidden && a->peephole == b->peephole &&
           a->bias == b->bias && a->state == b->state && a->final == b->final &&
           a->activation == b->activation && a->gate_activation == b->gate_activation &&
           a->clip == b->clip && a->lengths == b->lengths &&
           (a->layout == RB_NTC) == (b->layout == RB_NTC);
}

/* The parameters from `first` to `last` of each direction, each with `width` floats for a unit. */
static struct name put_parameters(const struct writer *writer, const char *stem, size_t layer,
                                  enum parameter first, enum parameter last, size_t width) {
    const struct rb_problem *p = writer->problem;
    const size_t *order = first == PEEPHOLE ? peephole_order : operators[p->mode].gates;
    const size_t gates = first == PEEPHOLE ? PEEPHOLES : rb_gates(p), floats = p->hidden * width;
    const size_t dims[] = {rb_directions(p), (last - first + 1) * gates * p->hidden, width};
    const struct name name = name_of(stem, layer);
    const struct onnx_initializer begun = onnx_begin_initializer(writer->out, name.text, ONNX_FLOAT,
                                                                 first <= WEIGHT_HH ? 3 : 2, dims);
    for (size_t cell = layer * dims[0]; cell < (layer + 1) * dims[0]; cell++) {
        for (enum parameter kind = first; kind <= last; kind++) {
            const float *data = writer->cells ? writer->cells[cell].parameter[kind].data : NULL;
            for (size_t gate = 0; gate < gates; gate++)
                protobuf_bytes(writer->out, data ? data + order[gate] * floats : NULL,
                               floats * sizeof *data);
        }
    }
    onnx_end_initializer(writer->out, begun);
    return name;
}

/* For each direction: the gates' function, if it has gates, and then each use of the other one. */
static void put_activations(struct protobuf *out, const struct rb_problem *p) {
    const bool hard = p->gate_activation != RB_SIGMOID;
    const char *other = p->mode == RB_RNN_RELU || p->activation == RB_RELU ? "Relu" : "Tanh";
    const char *names[6];
    size_t count = 0;
    for (size_t direction = 0; direction < rb_directions(p); direction++) {
        if (rb_gates(p) > 1)
            names[count++] = hard ? "HardSigmoid" : "Sigmoid";
        for (size_t kind = 0; kind < state_count(p); kind++)
            names[count++] = other;
    }
    onnx_texts(out, "activations", count, names);
    if (!hard)
        return;
    const float slope = p->gate_activation == RB_HARD_SIGMOID ? 1.0F / 5 : 1.0F / 6;
    onnx_floats(out, "activation_alpha", rb_directions(p), (const float[]){slope, slope});
    onnx_floats(out, "activation_beta", rb_directions(p), (const float[]){0.5F, 0.5F});
}

static void put_attributes(struct protobuf *out, const struct rb_problem *p) {
    onnx_integer(out, "hidden_size", (int64_t)p->hidden);
    if (p->direction != RB_FWD)
        onnx_text(out, "direction", p->direction == RB_REV ? "reverse" : "bidirectional");
    if (p->mode == RB_GRU)
        onnx_integer(out, "linear_before_reset", 1);
    if (p->clip != 0)
        onnx_float(out, "clip", p->clip);
    put_activations(out, p);
}

static void put_layer(const struct writer *writer, size_t layer, const char *x, const char *y) {
    const struct rb_problem *p = writer->problem;
    const struct name w =
        put_parameters(writer, "W", layer, WEIGHT_IH, WEIGHT_IH, rb_input_width(p, layer));
    const struct name r = put_parameters(writer, "R", layer, WEIGHT_HH, WEIGHT_HH, p->hidden);
    struct name b = {""}, peepholes = {""}, initial[STATE_KINDS] = {0}, final[STATE_KINDS] = {0};
    if (p->bias)
        b = put_parameters(writer, "B", layer, BIAS_IH, BIAS_HH, 1);
    if (p->peephole)
        peepholes = put_parameters(writer, "P", layer, PEEPHOLE, PEEPHOLE, 1);
    for (size_t kind = 0; p->state && kind < state_count(p); kind++) {
        initial[kind] = model_initial_state(kind, layer);
        onnx_input(writer->out, initial[kind].text, ONNX_FLOAT);
    }
    for (size_t kind = 0; p->final && kind < state_count(p); kind++) {
        final[kind] = model_final_state(kind, layer);
        onnx_output(writer->out, final[kind].text);
    }

    /* Only LSTM's lists go on past the hidden state. */
    const bool lstm = p->mode == RB_LSTM;
    const size_t node = onnx_begin_node(
        writer->out, operators[p->mode].kind,
        NAMES(x, w.text, r.text, b.text, p->lengths ? MODEL_LENGTHS : "", initial[STATE_H].text,
              lstm ? initial[STATE_C].text : NULL, peepholes.text),
        NAMES(y, final[STATE_H].text, lstm ? final[STATE_C].text : NULL));
    put_attributes(writer->out, p);
    protobuf_end(writer->out, node);
}

static void put_transpose(struct protobuf *out, const char *from, const char *to, size_t rank,
                          const int64_t order[]) {
    const size_t node = onnx_begin_node(out, "Transpose", NAMES(from), NAMES(to));
    onnx_integers(out, "perm", rank, order);
    protobuf_end(out, node);
}

static void put_along_directions(struct protobuf *out, const char *kind, const char *from,
                                 const char *to) {
    const size_t node = onnx_begin_node(out, kind, NAMES(from), NAMES(to));
    onnx_integers(out, "axes", 1, (const int64_t[]){1});
    protobuf_end(out, node);
}

/* Its output `y` is [T][D][N][H], with D of 1 unless the directions stand side by side. */
static void put_summed_layer(const struct writer *writer, size_t layer, const char *x,
                             const char *y) {
    const struct name apart = name_of("apart", layer);
    const bool sums = writer->problem->direction == RB_BI_SUM;
    put_layer(writer, layer, x, sums ? apart.text : y);
    if (sums)
        put_along_directions(writer->out, "ReduceSum", apart.text, y);
}

static const int64_t to_time_major[] = {0, 2, 1, 3}, to_batch_first[] = {2, 0, 1, 3};

/* Gives the next layer's input. */
static struct name put_inner_layer(const struct writer *writer, size_t layer, const char *x) {
    const struct name y = name_of("y", layer), next = name_of("x", layer + 1);
    put_summed_layer(writer, layer, x, y.text);
    if (writer->problem->direction != RB_BI) {
        put_along_directions(writer->out, "Squeeze", y.text, next.text);
        return next;
    }
    const struct name turned = name_of("turned", layer);
    put_transpose(writer->out, y.text, turned.text, MODEL_Y_RANK, to_time_major);
    protobuf_end(writer->out, onnx_begin_node(writer->out, "Reshape",
                                              NAMES(turned.text, JOINED_SHAPE), NAMES(next.text)));
    return next;
}

static void put_top_layer(const struct writer *writer, const char *x) {
    const struct rb_problem *p = writer->problem;
    const struct name y = name_of("y", p->layers - 1);
    put_summed_layer(writer, p->layers - 1, x, transposes_y(p) ? y.text : MODEL_Y);
    if (transposes_y(p))
        put_transpose(writer->out, y.text, MODEL_Y, MODEL_Y_RANK,
                      p->layout == RB_NTC ? to_batch_first : to_time_major);
}

/* To Reshape, 0 keeps an axis and -1 takes all that is left. */
static void put_joined_shape(struct protobuf *out) {
    const int64_t shape[] = {0, 0, -1};
    const struct onnx_initializer begun = onnx_begin_initializer(
        out, JOINED_SHAPE, ONNX_INT64, 1, (const size_t[]){sizeof shape / sizeof *shape});
    protobuf_bytes(out, shape, sizeof shape);
    onnx_end_initializer(out, begun);
}

void model_write(struct protobuf *out, const struct rb_problem *problem,
                 const struct cell_tensors *cells) {
    const struct writer writer = {out, problem, cells};
    const size_t model = onnx_begin_model(out);
    onnx_input(out, MODEL_X, ONNX_FLOAT);
    onnx_output(out, MODEL_Y);
    if (problem->lengths)
        onnx_input(out, MODEL_LENGTHS, ONNX_INT32);
    if (problem->direction == RB_BI && problem->layers > 1)
        put_joined_shape(out);

    struct name x = {MODEL_X};
    /* The CPU kernels refuse the operators' own batch-first layout. */
    if (problem->layout == RB_NTC) {
        x = name_of("x", 0);
        put_transpose(out, MODEL_X, x.text, 3, (const int64_t[]){1, 0, 2});
    }
    for (size_t layer = 0; layer + 1 < problem->layers; layer++)
        x = put_inner_layer(&writer, layer, x.text);
    put_top_layer(&writer, x.text);
    protobuf_end(out, model);
}
