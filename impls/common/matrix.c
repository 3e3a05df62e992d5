#include "common/matrix.h"

#include <string.h>

static void store_row(float *to, const float *from, size_t count, enum store store) {
    if (store == OVERWRITE) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

void matrix_store(struct matrix to, struct matrix from, enum store store) {
    if (!to.data)
        return;
    for (size_t row = 0; row < to.rows; row++) {
        float *target = to.data + row * to.stride;
        if (from.data)
            store_row(target, from.data + row * from.stride, to.columns, store);
        else if (store == OVERWRITE)
            memset(target, 0, to.columns * sizeof *target);
    }
}
