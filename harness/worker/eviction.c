/* Finds the process's private data in /proc/self/maps, and flushes its resident pages from the
 * caches line by line, with each architecture's own instruction. */
#include "worker/eviction.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

enum { PAGES_PER_QUERY = 4096 };

static void visit_resident(uintptr_t start, uintptr_t end, void (*visit)(uintptr_t, uintptr_t)) {
    const size_t page = (size_t)getpagesize();
    uintptr_t run = start;
    for (uintptr_t at = start; at < end; at += PAGES_PER_QUERY * page) {
        unsigned char present[PAGES_PER_QUERY];
        const size_t left = (end - at) / page;
        const size_t pages = left < PAGES_PER_QUERY ? left : PAGES_PER_QUERY;
        if (mincore((void *)at, pages * page, present) != 0)
            return;
        for (size_t i = 0; i < pages; i++) {
            if (present[i] & 1)
                continue;
            if (run < at + i * page)
                visit(run, at + i * page);
            run = at + (i + 1) * page;
        }
    }
    if (run < end)
        visit(run, end);
}

/* Visits each run of resident pages. False, with errno set, if they cannot be listed. */
static bool visit_own_data(void (*visit)(uintptr_t start, uintptr_t end)) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps == NULL)
        return false;
    /* A larger region is only reserved, as a sanitizer's shadow is. */
    const uintptr_t largest = (uintptr_t)sysconf(_SC_PHYS_PAGES) * (uintptr_t)getpagesize();
    char line[PATH_MAX + 128];
    while (fgets(line, sizeof line, maps) != NULL) {
        char *rest = NULL;
        const uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        /* Anonymous memory has inode 0. A plugin may have made its packed copy read-only. */
        const bool is_data = rest[1] == 'r' && rest[3] == '-' && rest[4] == 'p' &&
                             strstr(rest, " 00:00 0 ") != NULL && strstr(rest, "[v") == NULL;
        if (is_data && end - start <= largest)
            visit_resident(start, end, visit);
    }
    (void)fclose(maps);
    return true;
}

bool rb_evict_weights(const struct rb_tensors *tensors) {
    if (!visit_own_data(flush))
        return false;
    for (size_t i = 0; i < tensors->count && tensors->bindings[i].for_weights; i++) {
        const uintptr_t start = (uintptr_t)tensors->bindings[i].tensor.data;
        flush(start / CACHE_LINE * CACHE_LINE, start + tensors->bindings[i].bytes);
    }
    return true;
}

#endif
