/* Flushes memory from the caches line by line, with each architecture's own instruction. */
#include "worker/eviction.h"

#include <errno.h>

#include "worker/regions.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { CACHE_LINE = 64 };

#if defined(__x86_64__)

static void flush(uintptr_t start, uintptr_t end) {
    static enum { UNKNOWN, ORDERED, UNORDERED } instruction;
    if (instruction == UNKNOWN) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        __get_cpuid_count(7, 0, &a, &b, &c, &d);
        instruction = b & bit_CLFLUSHOPT ? UNORDERED : ORDERED;
    }
    for (uintptr_t line = start; line < end; line += CACHE_LINE) {
        if (instruction == UNORDERED)
            __asm__ volatile("clflushopt (%0)" : : "r"(line) : "memory");
        else
            __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
    }
    __asm__ volatile("mfence" : : : "memory");
}

#elif defined(__aarch64__)

static void flush(uintptr_t start, uintptr_t end) {
    for (uintptr_t line = start; line < end; line += CACHE_LINE)
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb ish" : : : "memory");
}

#else
#define CANNOT_FLUSH
#endif

#ifdef CANNOT_FLUSH

bool rb_evict_weights(const struct rb_tensors *tensors) {
    (void)tensors;
    errno = ENOTSUP;
    return false;
}

#else

bool rb_evict_weights(const struct rb_tensors *tensors) {
    if (!rb_visit_own_data(flush))
        return false;
    for (size_t i = 0; i < tensors->count && tensors->bindings[i].for_weights; i++) {
        const uintptr_t start = (uintptr_t)tensors->bindings[i].tensor.data;
        flush(start / CACHE_LINE * CACHE_LINE, start + tensors->bindings[i].bytes);
    }
    return true;
}

#endif
