#include "blas/gates.h"

#include "blas/activation.h"

/* In each function, `unit` indexes biases and peepholes, and `at` everything else. */

ALWAYS_INLINE float biased(const struct gate_block *b, size_t gate, size_t at, size_t unit) {
    const size_t index = gate * b->stride + unit;
    return b->gate[gate][at] + (b->bias_ih[index] + b->bias_hh[index]);
}

ALWAYS_INLINE void rnn_forward(const struct gate_block *b, size_t at, size_t unit, bool relu) {
    const float sum = biased(b, 0, at, unit);
    const float rectified = sum < 0 ? 0 : sum;
    b->h[at] = b->gate[0][at] = relu ? rectified : hyperbolic_tangent(sum);
}

ALWAYS_INLINE void rnn_backward(const struct gate_block *b, size_t at, bool relu) {
    const float h = b->gate[0][at], dh = b->h[at];
    const float rectified = h > 0 ? dh : 0;
    b->gate[0][at] = relu ? rectified : dh * (1 - h * h);
}

ALWAYS_INLINE float peeped(const struct gate_block *b, float sum, size_t index, float c,
                           bool peephole) {
    return peephole ? sum + b->peephole[index] * c : sum;
}

ALWAYS_INLINE void cell_state_forward(const struct gate_block *b, size_t at, size_t unit) {
    const float g = hyperbolic_tangent(biased(b, 2, at, unit));
    b->gate[2][at] = g;
    b->c[at] = b->gate[1][at] * b->c[at] + b->gate[0][at] * g;
}

ALWAYS_INLINE void lstm_backward(const struct gate_block *b, size_t at, size_t unit,
                                 bool peephole) {
    const float i = b->gate[0][at], f = b->gate[1][at], g = b->gate[2][at], o = b->gate[3][at];
    const float c = b->previous[at], dh = b->h[at];
    const float next_c = f * c + i * g;
    const float tanh_c = hyperbolic_tangent(next_c);
    const float d_o = dh * tanh_c * o * (1 - o);
    const float dc =
        peeped(b, b->c[at] + dh * o * (1 - tanh_c * tanh_c), 2 * b->stride + unit, d_o, peephole);
    const float di = dc * g * i * (1 - i), df = dc * c * f * (1 - f);
    b->gate[0][at] = di;
    b->gate[1][at] = df;
    b->gate[2][at] = dc * i * (1 - g * g);
    b->gate[3][at] = d_o;
    b->c[at] = peeped(b, peeped(b, dc * f, unit, di, peephole), b->stride + unit, df, peephole);
    if (peephole) {
        b->d_peephole[unit] += di * c;
        b->d_peephole[b->stride + unit] += df * c;
        b->d_peephole[2 * b->stride + unit] += d_o * next_c;
    }
}

ALWAYS_INLINE void update_forward(const struct gate_block *b, size_t at, float candidate) {
    const float z = b->gate[1][at], n = hyperbolic_tangent(candidate);
    b->gate[2][at] = n;
    b->h[at] = (1 - z) * n + z * b->previous[at];
}

ALWAYS_INLINE void update_backward(const struct gate_block *b, size_t at) {
    const float z = b->gate[1][at], n = b->gate[2][at], dh = b->h[at];
    b->gate[1][at] = dh * (b->previous[at] - n) * z * (1 - z);
    b->gate[2][at] = dh * (1 - z) * (1 - n * n);
    b->h[at] = dh * z;
}

ALWAYS_INLINE void gru_forward(const struct gate_block *b, size_t at, size_t unit) {
    const size_t index = 2 * b->stride + unit;
    const float u = b->inner[at] + b->bias_hh[index];
    b->inner[at] = u;
    update_forward(b, at, b->gate[2][at] + b->bias_ih[index] + b->gate[0][at] * u);
}

ALWAYS_INLINE void gru_backward(const struct gate_block *b, size_t at) {
    update_backward(b, at);
    const float r = b->gate[0][at], dn = b->gate[2][at];
    b->gate[0][at] = dn * b->inner[at] * r * (1 - r);
    b->inner[at] = dn * r;
}

ALWAYS_INLINE void reset_forward(const struct gate_block *b, size_t at, size_t unit) {
    const float r = logistic(biased(b, 0, at, unit));
    b->gate[0][at] = r;
    b->inner[at] = r * b->previous[at];
}

ALWAYS_INLINE void reset_backward(const struct gate_block *b, size_t at) {
    const float r = b->gate[0][at], d_inner = b->d_inner[at];
    b->gate[0][at] = d_inner * b->previous[at] * r * (1 - r);
    b->h[at] += d_inner * r;
}

#define FOR_EACH_ELEMENT(statement)                                                                \
    do {                                                                                           \
        for (size_t row = 0; row < b->rows; row++) {                                               \
            _Pragma("omp simd") for (size_t unit = 0; unit < b->units; unit++) {                   \
                const size_t at = row * b->stride + unit;                                          \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
    } while (0)

/* Forward takes one activation per pass. A loop with several is one long chain of dependent
 * instructions, and the CPU cannot overlap its iterations. */
ALWAYS_INLINE void logistic_pass(const struct gate_block *b, size_t gate) {
    FOR_EACH_ELEMENT(b->gate[gate][at] = logistic(biased(b, gate, at, unit)));
}

ALWAYS_INLINE void lstm_gate_pass(const struct gate_block *b, size_t gate, size_t peephole_row,
                                  bool peephole) {
    FOR_EACH_ELEMENT(b->gate[gate][at] =
                         logistic(peeped(b, biased(b, gate, at, unit),
                                         peephole_row * b->stride + unit, b->c[at], peephole)));
}

ALWAYS_INLINE void lstm_forward(const struct gate_block *b, bool peephole) {
    lstm_gate_pass(b, 0, 0, peephole);
    lstm_gate_pass(b, 1, 1, peephole);
    FOR_EACH_ELEMENT(cell_state_forward(b, at, unit));
    lstm_gate_pass(b, 3, 2, peephole);
    FOR_EACH_ELEMENT(b->h[at] = b->gate[3][at] * hyperbolic_tangent(b->c[at]));
}

/* The block comes by value so that the compiler knows no store changes it. */
ALWAYS_INLINE void apply(enum gate_kernel kernel, const struct gate_block block) {
    const struct gate_block *b = &block;
    switch (kernel) {
    case TANH_FORWARD:
        FOR_EACH_ELEMENT(rnn_forward(b, at, unit, false));
        break;
    case RELU_FORWARD:
        FOR_EACH_ELEMENT(rnn_forward(b, at, unit, true));
        break;
    case LSTM_FORWARD:
        lstm_forward(b, false);
        break;
    case PEEPHOLE_FORWARD:
        lstm_forward(b, true);
        break;
    case GRU_FORWARD:
        logistic_pass(b, 0);
        logistic_pass(b, 1);
        FOR_EACH_ELEMENT(gru_forward(b, at, unit));
        break;
    case CLASSIC_RESET_FORWARD:
        FOR_EACH_ELEMENT(reset_forward(b, at, unit));
        break;
    case CLASSIC_UPDATE_FORWARD:
        logistic_pass(b, 1);
        FOR_EACH_ELEMENT(update_forward(b, at, biased(b, 2, at, unit)));
        break;
    case TANH_BACKWARD:
        FOR_EACH_ELEMENT(rnn_backward(b, at, false));
        break;
    case RELU_BACKWARD:
        FOR_EACH_ELEMENT(rnn_backward(b, at, true));
        break;
    case LSTM_BACKWARD:
        FOR_EACH_ELEMENT(lstm_backward(b, at, unit, false));
        break;
    case PEEPHOLE_BACKWARD:
        FOR_EACH_ELEMENT(lstm_backward(b, at, unit, true));
        break;
    case GRU_BACKWARD:
        FOR_EACH_ELEMENT(gru_backward(b, at));
        break;
    case CLASSIC_UPDATE_BACKWARD:
        FOR_EACH_ELEMENT(update_backward(b, at));
        break;
    case CLASSIC_RESET_BACKWARD:
        FOR_EACH_ELEMENT(reset_backward(b, at));
        break;
    }
}

struct variant {
    const char *instruction_set;
    void (*apply)(enum gate_kernel kernel, const struct gate_block *block);
};

static void apply_baseline(enum gate_kernel kernel, const struct gate_block *block) {
    apply(kernel, *block);
}

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) static void apply_avx2(enum gate_kernel kernel,
                                                           const struct gate_block *block) {
    apply(kernel, *block);
}

__attribute__((target("avx512f,fma"))) static void apply_avx512(enum gate_kernel kernel,
                                                                const struct gate_block *block) {
    apply(kernel, *block);
}
#endif

static struct variant best_variant(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return (struct variant){"avx512", apply_avx512};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return (struct variant){"avx2", apply_avx2};
#endif
    return (struct variant){"baseline", apply_baseline};
}

void gates_apply(enum gate_kernel kernel, const struct gate_block *block) {
    best_variant().apply(kernel, block);
}

const char *gates_instruction_set(void) {
    return best_variant().instruction_set;
}

void gates_sum_rows(struct matrix total, struct matrix terms, enum store store) {
    /* Partial sums keep the rounding error of many thousands of rows small. */
    enum { ROWS_AT_ONCE = 64, COLUMNS_AT_ONCE = 512 };
    if (store == OVERWRITE)
        matrix_zero(total);
    for (size_t top = 0; top < terms.rows; top += ROWS_AT_ONCE) {
        for (size_t left = 0; left < terms.columns; left += COLUMNS_AT_ONCE) {
            const size_t rest = terms.columns - left;
            const struct span columns = {left, rest < COLUMNS_AT_ONCE ? rest : COLUMNS_AT_ONCE};
            float sums[COLUMNS_AT_ONCE] = {0};
            const struct matrix partial = matrix_of(sums, 1, columns.count);
            for (size_t row = top; row < terms.rows && row < top + ROWS_AT_ONCE; row++)
                matrix_store(partial, matrix_columns(matrix_block(terms, row, 1), columns),
                             ACCUMULATE);
            matrix_store(matrix_columns(total, columns), partial, ACCUMULATE);
        }
    }
}
