/* Finds the process's private data in /proc/self/maps, and which of its pages are resident. */
#include "worker/regions.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

bool rb_visit_own_data(void (*visit)(uintptr_t start, uintptr_t end)) {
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
