/* Row-major matrices in memory that others own. That of an absent tensor has NULL data, and
 * so have its parts. */
#ifndef COMMON_MATRIX_H
#define COMMON_MATRIX_H

#include "common/format.h"

struct span {
    size_t first, count;
};

struct matrix {
    void *data;
    size_t rows, columns, stride;
    const struct format *format; /* NULL for fp32. */
};

enum store { OVERWRITE, ACCUMULATE };

static inline struct matrix matrix_of(void *data, size_t rows, size_t columns,
                                      const struct format *format) {
    return (struct matrix){data, rows, columns, columns, format};
}

/* The matrix must be present. */
static inline void *matrix_at(struct matrix matrix, size_t row, size_t column) {
    return (char *)matrix.data + (row * matrix.stride + column) * format_bytes(matrix.format);
}

static inline struct matrix matrix_rows(struct matrix whole, struct span rows) {
    void *data = whole.data ? matrix_at(whole, rows.first, 0) : NULL;
    return (struct matrix){data, rows.count, whole.columns, whole.stride, whole.format};
}

static inline struct matrix matrix_columns(struct matrix whole, struct span columns) {
    void *data = whole.data ? matrix_at(whole, 0, columns.first) : NULL;
    return (struct matrix){data, whole.rows, columns.count, whole.stride, whole.format};
}

static inline struct matrix matrix_top(struct matrix whole, size_t rows) {
    return matrix_rows(whole, (struct span){0, rows});
}

/* One of the blocks of `rows` rows that a matrix is a stack of. */
static inline struct matrix matrix_block(struct matrix whole, size_t index, size_t rows) {
    return matrix_rows(whole, (struct span){index * rows, rows});
}

/* Copies or adds over the shape of `to`, and rounds to its format. An absent `from` is zero; an
 * absent `to` is left out. */
void matrix_store(struct matrix to, struct matrix from, enum store store);

/* Rounds fp32 values in place to those that a narrower format holds. */
void matrix_round(struct matrix values, const struct format *format);

static inline void matrix_zero(struct matrix to) {
    matrix_store(to, (struct matrix){0}, OVERWRITE);
}

#endif
