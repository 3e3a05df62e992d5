/* Vectors of the widest kind that the including file is compiled for. A compiler's own
 * vectorisation ends each row with scalar code, which on narrow layers costs more than the rest. */
#ifndef BLAS_VECTOR_H
#define BLAS_VECTOR_H

#include <stdint.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#if defined(__AVX512F__)
#include <immintrin.h>
enum { VECTOR_WIDTH = 16 };
#elif defined(__AVX2__)
#include <immintrin.h>
enum { VECTOR_WIDTH = 8 };
#else
enum { VECTOR_WIDTH = 4 };
#endif

typedef float floats __attribute__((vector_size(VECTOR_WIDTH * sizeof(float))));
typedef uint32_t words __attribute__((vector_size(sizeof(floats))));
typedef int32_t conditions __attribute__((vector_size(sizeof(floats))));

ALWAYS_INLINE floats broadcast(float value) {
    return value - (floats){0};
}

ALWAYS_INLINE floats zero_unless(conditions keep, floats value) {
    return (floats)(keep & (conditions)value);
}

/* Each set has these. The first two touch only `count` floats, and the others load as zero. The
 * last two return x if it is NaN. */
#if defined(__AVX512F__)

ALWAYS_INLINE floats load_first(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

ALWAYS_INLINE void store_first(float *to, size_t count, floats value) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
}

ALWAYS_INLINE floats at_least(float limit, floats x) {
    return _mm512_max_ps(broadcast(limit), x);
}

ALWAYS_INLINE floats at_most(float limit, floats x) {
    return _mm512_min_ps(broadcast(limit), x);
}

#elif defined(__AVX2__)

ALWAYS_INLINE __m256i mask_of(size_t count) {
    return (__m256i)((conditions){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}

ALWAYS_INLINE floats load_first(const float *from, size_t count) {
    return _mm256_maskload_ps(from, mask_of(count));
}

ALWAYS_INLINE void store_first(float *to, size_t count, floats value) {
    _mm256_maskstore_ps(to, mask_of(count), value);
}

ALWAYS_INLINE floats at_least(float limit, floats x) {
    return _mm256_max_ps(broadcast(limit), x);
}

ALWAYS_INLINE floats at_most(float limit, floats x) {
    return _mm256_min_ps(broadcast(limit), x);
}

#else

ALWAYS_INLINE floats load_first(const float *from, size_t count) {
    return (floats){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

ALWAYS_INLINE void store_first(float *to, size_t count, floats value) {
    to[0] = value[0];
    if (count > 1)
        to[1] = value[1];
    if (count > 2)
        to[2] = value[2];
}

ALWAYS_INLINE floats replace(conditions where, floats x, float value) {
    return (floats)((where & (conditions)broadcast(value)) | (~where & (conditions)x));
}

ALWAYS_INLINE floats at_least(float limit, floats x) {
    return replace(x < limit, x, limit);
}

ALWAYS_INLINE floats at_most(float limit, floats x) {
    return replace(x > limit, x, limit);
}

#endif

/* `count` is from 1 to VECTOR_WIDTH. */
ALWAYS_INLINE floats vector_load(const float *from, size_t count) {
    if (count < VECTOR_WIDTH)
        return load_first(from, count);
    floats value;
    memcpy(&value, from, sizeof value);
    return value;
}

ALWAYS_INLINE void vector_store(float *to, size_t count, floats value) {
    if (count < VECTOR_WIDTH)
        store_first(to, count, value);
    else
        memcpy(to, &value, sizeof value);
}

ALWAYS_INLINE float vector_sum(floats terms) {
    typedef float quad __attribute__((vector_size(4 * sizeof(float))));
    quad quads[VECTOR_WIDTH / 4], sum = {0};
    memcpy(quads, &terms, sizeof quads);
    for (size_t i = 0; i < VECTOR_WIDTH / 4; i++)
        sum += quads[i];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

#endif
