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

ALWAYS_INLINE void rnn_forward(const struct gate_block *b, struct place at, bool relu) {
    const floats sum = biased(b, 0, at);
    const floats h = relu ? at_least(0, sum) : hyperbolic_tangent(sum);
    record(b, b->gate[0], at, h);
    put(b->h, at, h);
}

ALWAYS_INLINE void rnn_backward(const struct gate_block *b, struct place at, bool relu) {
    const floats h = get(b->gate[0], at), dh = get(b->h, at);
    put(b->gate[0], at, relu ? zero_unless(h > 0, dh) : dh * (1 - h * h));
}

ALWAYS_INLINE floats peeped(const struct gate_block *b, floats sum, struct place weight, floats c,
                            bool peephole) {
    return peephole ? sum + get(b->peephole, weight) * c : sum;
}

ALWAYS_INLINE void input_gates_forward(const struct gate_block *b, struct place at, bool peephole) {
    const floats c = get(b->c, at);
    put(b->gate[0], at, logistic(peeped(b, biased(b, 0, at), in_row(0, at), c, peephole)));
    put(b->gate[1], at, logistic(peeped(b, biased(b, 1, at), in_row(1, at), c, peephole)));
}

ALWAYS_INLINE void cell_forward(const struct gate_block *b, struct place at) {
    const floats g = hyperbolic_tangent(biased(b, 2, at));
    record(b, b->gate[2], at, g);
    put(b->c, at, get(b->gate[1], at) * get(b->c, at) + get(b->gate[0], at) * g);
}

ALWAYS_INLINE void output_gate_forward(const struct gate_block *b, struct place at, bool peephole) {
    const floats c = get(b->c, at);
    const floats o = logistic(peeped(b, biased(b, 3, at), in_row(2, at), c, peephole));
    const floats h = o * hyperbolic_tangent(c);
    record(b, b->gate[3], at, o);
    put(b->h, at, h);
}

ALWAYS_INLINE void gru_gates_forward(const struct gate_block *b, struct place at, bool classic) {
    const floats r = logistic(biased(b, 0, at)), z = logistic(biased(b, 1, at));
    put(b->gate[0], at, r);
    put(b->gate[1], at, z);
    if (classic)
        put(b->inner, at, r * get(b->previous, at));
}

ALWAYS_INLINE void lstm_backward(const struct gate_block *b, struct place at, bool peephole) {
    const floats i = get(b->gate[0], at), f = get(b->gate[1], at);
    const floats g = get(b->gate[2], at), o = get(b->gate[3], at);
    const floats c = get(b->previous, at), dh = get(b->h, at);
    const floats next_c = f * c + i * g;
    const floats tanh_c = hyperbolic_tangent(next_c);
    const floats d_o = dh * tanh_c * o * (1 - o);
    const floats dc =
        peeped(b, get(b->c, at) + dh * o * (1 - tanh_c * tanh_c), in_row(2, at), d_o, peephole);
    const floats di = dc * g * i * (1 - i), df = dc * c * f * (1 - f);
    put(b->gate[0], at, di);
    put(b->gate[1], at, df);
    put(b->gate[2], at, dc * i * (1 - g * g));
    put(b->gate[3], at, d_o);
    put(b->c, at,
        peeped(b, peeped(b, dc * f, in_row(0, at), di, peephole), in_row(1, at), df, peephole));
    if (peephole) {
        add_to(b->d_peephole, in_row(0, at), di * c);
        add_to(b->d_peephole, in_row(1, at), df * c);
        add_to(b->d_peephole, in_row(2, at), d_o * next_c);
    }
}

/* z, or an AUGRU's (1 - attention)*z. */
ALWAYS_INLINE floats update_of(const struct gate_block *b, struct place at) {
    const floats z = get(b->gate[1], at);
    return b->attention ? (1 - b->attention[at.row]) * z : z;
}

ALWAYS_INLINE void update_forward(const struct gate_block *b, struct place at, floats candidate) {
    const floats update = update_of(b, at), n = hyperbolic_tangent(candidate);
    record(b, b->gate[2], at, n);
    put(b->h, at, (1 - update) * n + update * get(b->previous, at));
}

ALWAYS_INLINE void update_backward(const struct gate_block *b, struct place at) {
    const floats z = get(b->gate[1], at), n = get(b->gate[2], at), dh = get(b->h, at);
    const floats update = update_of(b, at);
    put(b->gate[1], at, dh * (get(b->previous, at) - n) * update * (1 - z));
    put(b->gate[2], at, dh * (1 - update) * (1 - n * n));
    put(b->h, at, dh * update);
}

ALWAYS_INLINE void gru_forward(const struct gate_block *b, struct place at) {
    const floats u = get(b->inner, at) + get(b->bias, in_row(3, at));
    record(b, b->inner, at, u);
    update_forward(b, at, biased(b, 2, at) + get(b->gate[0], at) * u);
}

ALWAYS_INLINE void gru_backward(const struct gate_block *b, struct place at) {
    update_backward(b, at);
    const floats r = get(b->gate[0], at), dn = get(b->gate[2], at);
    put(b->gate[0], at, dn * get(b->inner, at) * r * (1 - r));
    put(b->inner, at, dn * r);
}

ALWAYS_INLINE void reset_backward(const struct gate_block *b, struct place at) {
    const floats r = get(b->gate[0], at), d_inner = get(b->d_inner, at);
    put(b->gate[0], at, d_inner * get(b->previous, at) * r * (1 - r));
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
                        sum += get(b->h, at) * (get(b->gate[2], at) - get(b->previous, at)) *
                               get(b->gate[1], at));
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

static void apply(enum gate_kernel kernel, const struct gate_block *given) {
    /* A copy, so that the compiler knows that no store changes it. */
    const struct gate_block block = *given, *b = &block;
    switch (kernel) {
    case TANH_FORWARD:
        FOR_EACH_PLACE(rnn_forward(b, at, false));
        break;
    case RELU_FORWARD:
        FOR_EACH_PLACE(rnn_forward(b, at, true));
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
        FOR_EACH_PLACE(rnn_backward(b, at, false));
        break;
    case RELU_BACKWARD:
        FOR_EACH_PLACE(rnn_backward(b, at, true));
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
