/* The gate kernels, written once. Each kernels_*.c compiles them for one instruction set. */
#ifndef BLAS_KERNELS_H
#define BLAS_KERNELS_H

#include "blas/activation.h"
#include "blas/gates.h"

/* Up to a vector's worth of one row's units. */
struct place {
    size_t row, unit, count;
};

ALWAYS_INLINE floats get(struct matrix m, struct place at) {
    return vector_load((const float *)m.data + at.row * m.stride + at.unit, at.count);
}

ALWAYS_INLINE void put(struct matrix m, struct place at, floats value) {
    vector_store((float *)m.data + at.row * m.stride + at.unit, at.count, value);
}

ALWAYS_INLINE void add_to(struct matrix m, struct place at, floats value) {
    put(m, at, get(m, at) + value);
}

/* The same units in a bias or peephole, which has a row for each gate. */
ALWAYS_INLINE struct place in_row(size_t row, struct place at) {
    return (struct place){row, at.unit, at.count};
}

ALWAYS_INLINE floats biased(const struct gate_block *b, size_t gate, struct place at) {
    return get(b->gate[gate], at) + get(b->bias, in_row(gate, at));
}

ALWAYS_INLINE void record(const struct gate_block *b, struct matrix tape, struct place at,
                          floats value) {
    if (b->training)
        put(tape, at, value);
}

enum function { LOGISTIC, HARD_SIGMOID, TANH, RELU };

ALWAYS_INLINE enum function of_gates(const struct gate_block *b) {
    return b->options.hard_slope != 0 ? HARD_SIGMOID : LOGISTIC;
}

ALWAYS_INLINE enum function of_cell(const struct gate_block *b) {
    return b->options.relu ? RELU : TANH;
}

ALWAYS_INLINE floats activate(const struct gate_block *b, enum function function, floats x) {
    if (function == HARD_SIGMOID)
        return at_least(0, at_most(1, x * b->options.hard_slope + 0.5F));
    if (function == RELU)
        return at_least(0, x);
    return function == LOGISTIC ? logistic(x) : hyperbolic_tangent(x);
}

/* d times the function's slope where it has that value. */
ALWAYS_INLINE floats times_slope(const struct gate_block *b, enum function function, floats value,
                                 floats d) {
    if (function == HARD_SIGMOID)
        return zero_unless((value > 0) & (value < 1), d * b->options.hard_slope);
    if (function == RELU)
        return zero_unless(value > 0, d);
    return function == LOGISTIC ? d * value * (1 - value) : d * (1 - value * value);
}

ALWAYS_INLINE floats clipped(const struct gate_block *b, float bound, floats x) {
    return b->options.any ? at_least(-bound, at_most(bound, x)) : x;
}

ALWAYS_INLINE floats unless_clipped(const struct gate_block *b, float bound, floats x, floats d) {
    return b->options.any ? zero_unless((x > -bound) & (x < bound), d) : d;
}

/* What forward leaves in `gate`, and then the activation and the sum's gradient from that. */
ALWAYS_INLINE floats to_keep(const struct gate_block *b, enum function function, floats sum) {
    return b->options.any ? sum : activate(b, function, sum);
}

ALWAYS_INLINE floats value_of(const struct gate_block *b, enum function function, floats kept) {
    return b->options.any ? activate(b, function, clipped(b, b->options.clip, kept)) : kept;
}

ALWAYS_INLINE floats gate_value(const struct gate_block *b, size_t gate, struct place at) {
    return value_of(b, of_gates(b), get(b->gate[gate], at));
}

/* Replaces what is kept of a gate by its sum's gradient, and returns that. */
ALWAYS_INLINE floats put_gradient(const struct gate_block *b, size_t gate, struct place at,
                                  enum function function, floats value, floats d_value) {
    const floats d_sum = unless_clipped(b, b->options.clip, get(b->gate[gate], at),
                                        times_slope(b, function, value, d_value));
    put(b->gate[gate], at, d_sum);
    return d_sum;
}

/* The activation of a gate that only backward needs again. */
ALWAYS_INLINE floats record_gate(const struct gate_block *b, size_t gate, struct place at,
                                 enum function function, floats sum) {
    const floats kept = to_keep(b, function, sum);
    record(b, b->gate[gate], at, kept);
    return value_of(b, function, kept);
}

ALWAYS_INLINE void rnn_forward(const struct gate_block *b, struct place at,
                               enum function function) {
    put(b->h, at, record_gate(b, 0, at, function, biased(b, 0, at)));
}

ALWAYS_INLINE void rnn_backward(const struct gate_block *b, struct place at,
                                enum function function) {
    put_gradient(b, 0, at, function, value_of(b, function, get(b->gate[0], at)), get(b->h, at));
}

ALWAYS_INLINE floats peeped(const struct gate_block *b, floats sum, struct place weight, floats c,
                            bool peephole) {
    return peephole ? sum + get(b->peephole, weight) * c : sum;
}

ALWAYS_INLINE void input_gates_forward(const struct gate_block *b, struct place at, bool peephole) {
    const floats c = get(b->c, at);
    const floats i = peeped(b, biased(b, 0, at), in_row(0, at), c, peephole);
    put(b->gate[0], at, to_keep(b, of_gates(b), i));
    const floats f = peeped(b, biased(b, 1, at), in_row(1, at), c, peephole);
    put(b->gate[1], at, to_keep(b, of_gates(b), f));
}

ALWAYS_INLINE void cell_forward(const struct gate_block *b, struct place at) {
    const floats g = record_gate(b, 2, at, of_cell(b), biased(b, 2, at));
    const floats c = gate_value(b, 1, at) * get(b->c, at) + gate_value(b, 0, at) * g;
    put(b->c, at, clipped(b, b->options.cell_clip, c));
}

ALWAYS_INLINE void output_gate_forward(const struct gate_block *b, struct place at, bool peephole) {
    const floats c = get(b->c, at), sum = peeped(b, biased(b, 3, at), in_row(2, at), c, peephole);
    const floats o = to_keep(b, of_gates(b), sum);
    const floats h = value_of(b, of_gates(b), o) * activate(b, of_cell(b), c);
    record(b, b->gate[3], at, o);
    put(b->h, at, h);
}

ALWAYS_INLINE void gru_gates_forward(const struct gate_block *b, struct place at, bool classic) {
    const floats r = to_keep(b, of_gates(b), biased(b, 0, at));
    const floats z = to_keep(b, of_gates(b), biased(b, 1, at));
    put(b->gate[0], at, r);
    put(b->gate[1], at, z);
    if (classic)
        put(b->inner, at, value_of(b, of_gates(b), r) * get(b->previous, at));
}

/* An LSTM's g or a GRU's n. */
ALWAYS_INLINE floats candidate_value(const struct gate_block *b, struct place at) {
    return value_of(b, of_cell(b), get(b->gate[2], at));
}

ALWAYS_INLINE void lstm_backward(const struct gate_block *b, struct place at, bool peephole) {
    const floats i = gate_value(b, 0, at), f = gate_value(b, 1, at);
    const floats g = candidate_value(b, at), o = gate_value(b, 3, at);
    const floats c = get(b->previous, at), dh = get(b->h, at);
    const floats next_c = clipped(b, b->options.cell_clip, f * c + i * g);
    const floats activated_c = activate(b, of_cell(b), next_c);
    const floats d_o = put_gradient(b, 3, at, of_gates(b), o, dh * activated_c);
    const floats d_next_c =
        peeped(b, get(b->c, at) + times_slope(b, of_cell(b), activated_c, dh * o), in_row(2, at),
               d_o, peephole);
    const floats dc = unless_clipped(b, b->options.cell_clip, next_c, d_next_c);
    const floats di = put_gradient(b, 0, at, of_gates(b), i, dc * g);
    const floats df = put_gradient(b, 1, at, of_gates(b), f, dc * c);
    put_gradient(b, 2, at, of_cell(b), g, dc * i);
    put(b->c, at,
        peeped(b, peeped(b, dc * f, in_row(0, at), di, peephole), in_row(1, at), df, peephole));
    if (peephole) {
        add_to(b->d_peephole, in_row(0, at), di * c);
        add_to(b->d_peephole, in_row(1, at), df * c);
        add_to(b->d_peephole, in_row(2, at), d_o * next_c);
    }
}

/* x, or in an AUGRU (1 - attention)*x. */
ALWAYS_INLINE floats attended(const struct gate_block *b, struct place at, floats x) {
    return b->attention ? (1 - b->attention[at.row]) * x : x;
}

ALWAYS_INLINE void update_forward(const struct gate_block *b, struct place at, floats sum) {
    const floats update = attended(b, at, gate_value(b, 1, at));
    const floats n = record_gate(b, 2, at, of_cell(b), sum);
    put(b->h, at, (1 - update) * n + update * get(b->previous, at));
}

ALWAYS_INLINE void update_backward(const struct gate_block *b, struct place at) {
    const floats z = gate_value(b, 1, at), n = candidate_value(b, at), dh = get(b->h, at);
    const floats update = attended(b, at, z);
    put_gradient(b, 1, at, of_gates(b), z, attended(b, at, dh * (get(b->previous, at) - n)));
    put_gradient(b, 2, at, of_cell(b), n, dh * (1 - update));
    put(b->h, at, dh * update);
}

ALWAYS_INLINE void gru_forward(const struct gate_block *b, struct place at) {
    const floats u = get(b->inner, at) + get(b->bias, in_row(3, at));
    record(b, b->inner, at, u);
    update_forward(b, at, biased(b, 2, at) + gate_value(b, 0, at) * u);
}

ALWAYS_INLINE void gru_backward(const struct gate_block *b, struct place at) {
    update_backward(b, at);
    const floats r = gate_value(b, 0, at), dn = get(b->gate[2], at);
    put_gradient(b, 0, at, of_gates(b), r, dn * get(b->inner, at));
    put(b->inner, at, dn * r);
}

ALWAYS_INLINE void reset_backward(const struct gate_block *b, struct place at) {
    const floats r = gate_value(b, 0, at), d_inner = get(b->d_inner, at);
    put_gradient(b, 0, at, of_gates(b), r, d_inner * get(b->previous, at));
    add_to(b->h, at, d_inner * r);
}

/* The expression appears twice, so that all but the last vector of a row need no mask. */
#define FOR_EACH_VECTOR(row, units, expression)                                                    \
    do {                                                                                           \
        struct place at = {(row), 0, VECTOR_WIDTH};                                                \
        for (; at.unit + VECTOR_WIDTH <= (units); at.unit += VECTOR_WIDTH)                         \
            (expression);                                                                          \
        at.count = (units) % VECTOR_WIDTH;                                                         \
        if (at.count != 0)                                                                         \
            (expression);                                                                          \
    } while (0)

#define FOR_EACH_PLACE(expression)                                                                 \
    do {                                                                                           \
        for (size_t row = 0; row < b->rows; row++)                                                 \
            FOR_EACH_VECTOR(row, b->units, expression);                                            \
    } while (0)

ALWAYS_INLINE void attention_backward(const struct gate_block *b) {
    for (size_t row = 0; row < b->rows; row++) {
        floats sum = {0};
        FOR_EACH_VECTOR(row, b->units,
                        sum += get(b->h, at) * (candidate_value(b, at) - get(b->previous, at)) *
                               gate_value(b, 1, at));
        b->d_attention[row] += vector_sum(sum);
    }
}

/* Each pass has only activations that are independent of one another, so that the CPU overlaps
 * them. */
ALWAYS_INLINE void lstm_forward(const struct gate_block *b, bool peephole) {
    FOR_EACH_PLACE(input_gates_forward(b, at, peephole));
    FOR_EACH_PLACE(cell_forward(b, at));
    FOR_EACH_PLACE(output_gate_forward(b, at, peephole));
}

ALWAYS_INLINE void apply_to(enum gate_kernel kernel, const struct gate_block *b) {
    switch (kernel) {
    case TANH_FORWARD:
        FOR_EACH_PLACE(rnn_forward(b, at, TANH));
        break;
    case RELU_FORWARD:
        FOR_EACH_PLACE(rnn_forward(b, at, RELU));
        break;
    case LSTM_FORWARD:
        lstm_forward(b, false);
        break;
    case PEEPHOLE_FORWARD:
        lstm_forward(b, true);
        break;
    case GRU_FORWARD:
        FOR_EACH_PLACE(gru_gates_forward(b, at, false));
        FOR_EACH_PLACE(gru_forward(b, at));
        break;
    case CLASSIC_RESET_FORWARD:
        FOR_EACH_PLACE(gru_gates_forward(b, at, true));
        break;
    case CLASSIC_UPDATE_FORWARD:
        FOR_EACH_PLACE(update_forward(b, at, biased(b, 2, at)));
        break;
    case TANH_BACKWARD:
        FOR_EACH_PLACE(rnn_backward(b, at, TANH));
        break;
    case RELU_BACKWARD:
        FOR_EACH_PLACE(rnn_backward(b, at, RELU));
        break;
    case LSTM_BACKWARD:
        FOR_EACH_PLACE(lstm_backward(b, at, false));
        break;
    case PEEPHOLE_BACKWARD:
        FOR_EACH_PLACE(lstm_backward(b, at, true));
        break;
    case ATTENTION_BACKWARD:
        attention_backward(b);
        break;
    case GRU_BACKWARD:
        FOR_EACH_PLACE(gru_backward(b, at));
        break;
    case CLASSIC_UPDATE_BACKWARD:
        FOR_EACH_PLACE(update_backward(b, at));
        break;
    case CLASSIC_RESET_BACKWARD:
        FOR_EACH_PLACE(reset_backward(b, at));
        break;
    }
}

/* Both work on a copy, so that the compiler knows that no store changes it. */
__attribute__((noinline)) static void apply_with_options(enum gate_kernel kernel,
                                                         const struct gate_block *given) {
    struct gate_block block = *given;
    block.options.any = true;
    apply_to(kernel, &block);
}

/* The usual cells get kernels that test no option. */
static void apply(enum gate_kernel kernel, const struct gate_block *given) {
    if (given->options.any) {
        apply_with_options(kernel, given);
        return;
    }
    struct gate_block block = *given;
    block.options = (struct cell_options){0};
    apply_to(kernel, &block);
}

ALWAYS_INLINE floats column_sums(struct matrix terms, struct place at) {
    floats sum = {0};
    for (size_t row = 0; row < terms.rows; row++)
        sum += get(terms, in_row(row, at));
    return sum;
}

static void add_rows(struct matrix total, struct matrix terms) {
    FOR_EACH_VECTOR(0, terms.columns, add_to(total, at, column_sums(terms, at)));
}

#endif
