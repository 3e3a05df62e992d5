/* Attributes that compile one function for several instruction sets. */
#ifndef RB_BASE_CLONES_H
#define RB_BASE_CLONES_H

#include <stdbool.h>

#ifdef __x86_64__

/* Compiles a function for each of these x86 extensions too. The loader picks the best. */
#define RB_CLONED_FOR(...) __attribute__((target_clones(__VA_ARGS__, "default")))

/* Compiles a function for AVX-512 alone, so callers must first check that the CPU has it. */
#define RB_FOR_WIDE_VECTORS __attribute__((target("avx512dq")))

static inline bool rb_has_wide_vectors(void) {
    return __builtin_cpu_supports("avx512dq");
}

#else

#define RB_CLONED_FOR(...)
#define RB_FOR_WIDE_VECTORS

static inline bool rb_has_wide_vectors(void) {
    return false;
}

#endif

#endif
