/* Memory that only grows, cut into aligned pieces.
 *
 * A layout is made twice: once to learn its size, and again after buffer_fit, when the pieces are
 * real. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/matrix.h"

struct buffer {
    char *data;
    size_t capacity;
    size_t taken; /* Sticks at SIZE_MAX on overflow, so that buffer_fit fails. */
};

/* The next piece, or NULL while the buffer is too small for it. */
void *buffer_take(struct buffer *buffer, size_t count, size_t item_bytes);

/* A matrix in that format, or an absent one. */
struct matrix buffer_take_in(const struct format *format, bool needed, struct buffer *buffer,
                             size_t rows, size_t columns);

/* In fp32. */
static inline struct matrix buffer_take_if(bool needed, struct buffer *buffer, size_t rows,
                                           size_t columns) {
    return buffer_take_in(NULL, needed, buffer, rows, columns);
}

static inline struct matrix buffer_take_matrix(struct buffer *buffer, size_t rows, size_t columns) {
    return buffer_take_if(true, buffer, rows, columns);
}

/* Starts a new layout. */
void buffer_rewind(struct buffer *buffer);

/* Grows to hold all that was taken, losing the contents if it does, and rewinds. */
bool buffer_fit(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

#endif
