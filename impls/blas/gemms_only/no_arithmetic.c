/* Linked in place of gates.c and matrix.c, this leaves the blas plugin with its matrix products
 * and barriers alone: a reference for timing, whose outputs mean nothing. */
#include "blas/gates.h"
#include "common/buffer.h"

static void apply_nothing(enum gate_kernel kernel, const struct gate_block *block) {
    (void)kernel;
    (void)block;
}

static void add_nothing(struct matrix total, struct matrix terms) {
    (void)total;
    (void)terms;
}

const struct gates *gates_choose(const char *widest) {
    (void)widest;
    static const struct gates none = {"no", apply_nothing, add_nothing};
    return &none;
}

void matrix_store(struct matrix to, struct matrix from, enum store store) {
    (void)to;
    (void)from;
    (void)store;
}

void matrix_round(struct matrix values, const struct format *format) {
    (void)values;
    (void)format;
}

/* The linker's --wrap dictates these symbols. */
bool real_buffer_fit(struct buffer *buffer) __asm__("__real_buffer_fit");
bool filling_buffer_fit(struct buffer *buffer) __asm__("__wrap_buffer_fit");

/* Nothing writes the states now, so give the products normal numbers to read. */
bool filling_buffer_fit(struct buffer *buffer) {
    if (!real_buffer_fit(buffer))
        return false;
    float *values = (void *)buffer->data;
    for (size_t i = 0; i < buffer->capacity / sizeof *values; i++)
        values[i] = i % 3 == 0 ? -0.25F : 0.125F;
    return true;
}
