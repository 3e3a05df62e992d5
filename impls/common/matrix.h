/* Row-major fp32 matrices in memory that others own. That of an absent tensor has NULL data, and
 * so have its parts. */
#ifndef COMMON_MATRIX_H
#define COMMON_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

struct span {
    size_t first, count;
};

struct matrix {
    float *data;
    size_t rows, columns, stride;
};

enum store { OVERWRITE, ACCUMULATE };

static inline struct matrix matrix_of(float *data, size_t rows, size_t columns) {
    return (struct matrix){data, rows, columns, columns};
}

static inline struct matrix matrix_rows(struct matrix whole, struct span rows) {
    float *data = whole.data ? whole.data + rows.first * whole.stride : NULL;
    return (struct matrix){data, rows.count, whole.columns, whole.stride};
}

static inline struct matrix matrix_columns(struct matrix whole, struct span columns) {
    float *data = whole.data ? whole.data + columns.first : NULL;
    return (struct matrix){data, whole.rows, columns.count, whole.stride};
}

static inline struct matrix matrix_top(struct matrix whole, size_t rows) {
    return matrix_rows(whole, (struct span){0, rows});
}

/* One of the blocks of `rows` rows that a matrix is a stack of. */
static inline struct matrix matrix_block(struct matrix whole, size_t index, size_t rows) {
    return matrix_rows(whole, (struct span){index * rows, rows});
}

/* Copies or adds over the shape of `to`. An absent `from` is zero; an absent `to` is left out. */
void matrix_store(struct matrix to, struct matrix from, enum store store);

static inline void matrix_zero(struct matrix to) {
    matrix_store(to, (struct matrix){0}, OVERWRITE);
}

#endif
