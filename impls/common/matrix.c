#include "common/matrix.h"

/* Conversions pass through the stack, this many elements at a time. */
enum { CHUNK = 256 };

static size_t chunk_at(size_t first, size_t count) {
    return count - first < CHUNK ? count - first : CHUNK;
}

static void add_floats(float *to, const float *from, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

static void convert_row(struct matrix to, struct matrix from, size_t row, enum store store) {
    for (size_t first = 0; first < to.columns; first += CHUNK) {
        const size_t count = chunk_at(first, to.columns);
        float values[CHUNK], earlier[CHUNK];
        format_widen(from.format, values, matrix_at(from, row, first), count);
        if (store == ACCUMULATE) {
            format_widen(to.format, earlier, matrix_at(to, row, first), count);
            add_floats(values, earlier, count);
        }
        format_narrow(to.format, matrix_at(to, row, first), values, count);
    }
}

void matrix_store(struct matrix to, struct matrix from, enum store store) {
    if (!to.data || (!from.data && store == ACCUMULATE))
        return;
    const size_t bytes = to.columns * format_bytes(to.format);
    for (size_t row = 0; row < to.rows; row++) {
        void *target = matrix_at(to, row, 0);
        if (!from.data)
            memset(target, to.format ? (int)to.format->shift : 0, bytes);
        else if (to.format == from.format && store == OVERWRITE)
            memcpy(target, matrix_at(from, row, 0), bytes);
        else if (!to.format && !from.format)
            add_floats(target, matrix_at(from, row, 0), to.columns);
        else
            convert_row(to, from, row, store);
    }
}

void matrix_round(struct matrix values, const struct format *format) {
    for (size_t row = 0; row < values.rows; row++) {
        for (size_t first = 0; first < values.columns; first += CHUNK) {
            const size_t count = chunk_at(first, values.columns);
            uint16_t narrow[CHUNK];
            format_narrow(format, narrow, matrix_at(values, row, first), count);
            format_widen(format, matrix_at(values, row, first), narrow, count);
        }
    }
}
