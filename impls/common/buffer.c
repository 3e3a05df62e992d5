#include "common/buffer.h"

#include <stdint.h>
#include <stdlib.h>

enum { CACHE_LINE = 64 };

void *buffer_take(struct buffer *buffer, size_t count, size_t item_bytes) {
    const size_t start = buffer->taken;
    size_t end = 0;
    if (__builtin_mul_overflow(count, item_bytes, &end) ||
        __builtin_add_overflow(end, start, &end) || end > PTRDIFF_MAX) {
        buffer->taken = SIZE_MAX;
        return NULL;
    }
    buffer->taken = (end + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return buffer->data && buffer->taken <= buffer->capacity ? buffer->data + start : NULL;
}

struct matrix buffer_take_in(const struct format *format, bool needed, struct buffer *buffer,
                             size_t rows, size_t columns) {
    if (!needed)
        return (struct matrix){0};
    return matrix_of(buffer_take(buffer, rows, columns * format_bytes(format)), rows, columns,
                     format);
}

void buffer_rewind(struct buffer *buffer) {
    buffer->taken = 0;
}

bool buffer_fit(struct buffer *buffer) {
    const size_t needed = buffer->taken;
    buffer_rewind(buffer);
    if (needed <= buffer->capacity)
        return true;
    buffer_free(buffer);
    buffer->data = needed <= PTRDIFF_MAX ? aligned_alloc(CACHE_LINE, needed) : NULL;
    buffer->capacity = buffer->data ? needed : 0;
    return buffer->data != NULL;
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
