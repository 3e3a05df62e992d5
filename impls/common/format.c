#include "common/format.h"

#define CONVERT(to, count, value)                                                                  \
    do {                                                                                           \
        _Pragma("omp simd") for (size_t i = 0; i < (count); i++)(to)[i] = (value);                 \
    } while (0)

/* NOLINTBEGIN(bugprone-branch-clone): the check does not look inside OpenMP loops. */
void format_widen(const struct format *format, float *to, const void *from, size_t count) {
    if (!format) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    const float scale = format->scale, shift = format->shift;
    if (format->dtype == RB_BF16)
        CONVERT(to, count, rb_from_bf16(((const uint16_t *)from)[i]));
    else if (format->dtype == RB_F16)
        CONVERT(to, count, rb_from_f16(((const uint16_t *)from)[i]));
    else if (format->dtype == RB_I8)
        CONVERT(to, count, (float)((const int8_t *)from)[i] / scale);
    else
        CONVERT(to, count, rb_dequantize(((const uint8_t *)from)[i], scale, shift));
}

void format_narrow(const struct format *format, void *to, const float *from, size_t count) {
    if (!format) {
        memcpy(to, from, count * sizeof *from);
        return;
    }
    const float scale = format->scale, shift = format->shift;
    if (format->dtype == RB_BF16)
        CONVERT((uint16_t *)to, count, rb_to_bf16(from[i]));
    else if (format->dtype == RB_F16)
        CONVERT((uint16_t *)to, count, rb_to_f16(from[i]));
    else
        CONVERT((uint8_t *)to, count, rb_quantize(from[i], scale, shift));
}
/* NOLINTEND(bugprone-branch-clone) */
