/* The types narrower than fp32, and runs of their elements. */
#ifndef COMMON_FORMAT_H
#define COMMON_FORMAT_H

#include <rnnbench.h>

/* An integer q stands for (q - shift)/scale. The other types have a shift of 0, and no scale. */
struct format {
    enum rb_dtype dtype;
    size_t bytes;
    float scale, shift;
};

/* NULL stands for fp32, here and in the next two. */
static inline size_t format_bytes(const struct format *format) {
    return format ? format->bytes : sizeof(float);
}

void format_widen(const struct format *format, float *to, const void *from, size_t count);

/* Not to RB_I8, which only inputs have. */
void format_narrow(const struct format *format, void *to, const float *from, size_t count);

#endif
