/* 64-bit size arithmetic that sticks at RB_TOO_LARGE instead of wrapping. */
#ifndef RB_BASE_SIZE_H
#define RB_BASE_SIZE_H

#include <stddef.h>
#include <stdint.h>

#define RB_TOO_LARGE UINT64_MAX

static inline uint64_t rb_product_of(const uint64_t *factors, size_t count) {
    uint64_t product = 1;
    for (size_t i = 0; i < count; i++)
        if (__builtin_mul_overflow(product, factors[i], &product))
            product = RB_TOO_LARGE;
    return product;
}

static inline uint64_t rb_sum_of(const uint64_t *terms, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(sum, terms[i], &sum))
            return RB_TOO_LARGE;
    return sum;
}

#define RB_SIZE_LIST(...)                                                                          \
    (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)
#define rb_size_product(...) rb_product_of(RB_SIZE_LIST(__VA_ARGS__))
#define rb_size_sum(...) rb_sum_of(RB_SIZE_LIST(__VA_ARGS__))

static inline size_t rb_round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

#endif
