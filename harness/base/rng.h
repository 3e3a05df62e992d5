/* SplitMix64. GRand would do, but is five times slower on millions of weights, and a seed has to
 * give the same data in every release. */
#ifndef RB_BASE_RNG_H
#define RB_BASE_RNG_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

struct rb_rng {
    uint64_t state;
};

static inline uint64_t rb_rng_next(struct rb_rng *rng) {
    uint64_t z = rng->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* An independent generator for each stream of a seed. */
static inline struct rb_rng rb_rng_new(uint64_t seed, uint64_t stream) {
    struct rb_rng rng = {seed};
    rng.state = rb_rng_next(&rng) ^ stream;
    rng.state = rb_rng_next(&rng);
    return rng;
}

/* From 0 to count - 1. */
static inline size_t rb_rng_below(struct rb_rng *rng, size_t count) {
    return (size_t)(rb_rng_next(rng) % count);
}

/* Uniform in [0, 1). */
static inline double rb_rng_unit(struct rb_rng *rng) {
    return (double)(int64_t)(rb_rng_next(rng) >> 11) * 0x1p-53;
}

/* Uniform in [-1, 1). */
static inline double rb_rng_signed(struct rb_rng *rng) {
    return 2 * rb_rng_unit(rng) - 1;
}

static inline double rb_rng_normal(struct rb_rng *rng) {
    const double radius = sqrt(-2 * log(1 - rb_rng_unit(rng)));
    return radius * cos(M_PI * rb_rng_signed(rng));
}

#endif
