/* The naive plugin, holding or allocating memory in the way that $HOARD names. */
#include <string.h>
#include <sys/mman.h>

#include "tests/mock/timed.h"

enum { MIB = 1 << 20, HOARD_BYTES = 16 * MIB, HUGE_PAGE = 2 * MIB, SCRATCH_BYTES = 600000 };
enum { LATE_CALL = 5000 };

static volatile char table[HOARD_BYTES];
static void *volatile held;

static bool hoards(const char *manner) {
    const char *named = getenv("HOARD");
    return named != NULL && strcmp(named, manner) == 0;
}

static void touch(volatile char *bytes, size_t count, size_t stride) {
    for (size_t i = 0; bytes != NULL && i < count; i += stride)
        bytes[i] = 1;
}

/* A byte in each huge page, which is what the machine then gives it if it can. */
static void touch_sparsely(volatile char *bytes) {
    char *first = (char *)bytes + HUGE_PAGE - (uintptr_t)bytes % HUGE_PAGE;
    madvise(first, HOARD_BYTES - HUGE_PAGE, MADV_HUGEPAGE);
    touch(first, HOARD_BYTES - HUGE_PAGE, HUGE_PAGE);
}

__attribute__((constructor)) static void load(void) {
    if (hoards("static_at_load"))
        touch(table, HOARD_BYTES, 1024);
    if (hoards("heap_at_load"))
        held = malloc(HOARD_BYTES);
    if (hoards("sparse"))
        touch_sparsely(table);
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    if (hoards("static"))
        touch(table, HOARD_BYTES, 1024);
    if (hoards("sparse"))
        touch_sparsely(
            mmap(NULL, HOARD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    return naive_impl()->plan(context, problem, why);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    static size_t calls;
    if (++calls == LATE_CALL && hoards("static_late"))
        touch(table, HOARD_BYTES, 1024);
    void *volatile scratch[3] = {NULL};
    for (size_t i = 0; i < 3 && (hoards("scratch") || hoards("crumbs")); i++) {
        const size_t bytes = hoards("scratch") ? SCRATCH_BYTES : 8;
        scratch[i] = malloc(bytes);
        touch(scratch[i], bytes, 1024);
    }
    for (size_t i = 0; i < 3; i++)
        free(scratch[i]);
    return naive_impl()->forward(context, call, why);
}

const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl impl;
    impl = *naive_impl();
    impl.plan = plan;
    impl.forward = forward;
    return &impl;
}
