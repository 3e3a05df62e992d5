/* Replacements for malloc and its relatives, which count bytes and detect overruns. */
#include "worker/heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sanitizer.h"
#include "base/size.h"
#include "worker/limits.h"

/* Past this, a block stays clean: touching all of a huge one would cost more than the call. */
#define MOST_DIRTY_BYTES (1 << 20)

static bool dirty_blocks;
static uintptr_t plugin_start, plugin_end;
static _Atomic uint64_t own_allocations;
static _Atomic int64_t allocations;
static _Atomic bool overrun;
static _Atomic int64_t live_bytes, peak_bytes;

void rb_heap_set_dirty(bool dirty) {
    dirty_blocks = dirty;
}

static int find_segment(struct dl_phdr_info *library, size_t size, void *address) {
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const uintptr_t start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
        const uintptr_t end = start + library->dlpi_phdr[i].p_memsz;
        if (start <= (uintptr_t)address && (uintptr_t)address < end) {
            plugin_start = start;
            plugin_end = end;
            return 1;
        }
    }
    return 0;
}

void rb_heap_watch_library(const void *address) {
    dl_iterate_phdr(find_segment, (void *)address);
}

uint64_t rb_heap_allocations(void) {
    return (uint64_t)allocations;
}

uint64_t rb_heap_own_allocations(void) {
    return own_allocations;
}

bool rb_heap_was_overrun(void) {
    return atomic_exchange(&overrun, false);
}

void rb_heap_reset_peak(void) {
    peak_bytes = live_bytes;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): these names belong to AddressSanitizer and glibc. */
#if RB_ADDRESS_SANITIZER

/* AddressSanitizer owns malloc, and keeps the count. */
size_t __sanitizer_get_current_allocated_bytes(void);
const char *__asan_default_options(void);
void __sanitizer_malloc_hook(const volatile void *block, size_t size);

void __sanitizer_malloc_hook(const volatile void *block, size_t size) {
    (void)block;
    (void)size;
    allocations++;
}

const char *__asan_default_options(void) {
    return "malloc_fill_byte=255:max_malloc_fill_size=1048576";
}

bool rb_heap_is_counted(void) {
    return true;
}

void rb_heap_shift(size_t bytes) {
    (void)bytes;
}

void rb_heap_usage(struct rb_usage *usage) {
    usage->peak_heap_bytes = usage->heap_bytes = (int64_t)__sanitizer_get_current_allocated_bytes();
}

#else

/* The allocator that would have served the process: glibc's, or one that was preloaded. */
static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*memalign)(size_t, size_t);
    void (*free)(void *);
    size_t (*usable_size)(void *);
    /* Another allocator has entry points of its own, whose blocks would reach free without a
     * tag. */
    bool is_glibc;
} next;

static void *find_next(void *function, const char *name) {
    void *symbol = dlsym(RTLD_NEXT, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

/* Finds the next allocator, and is false while it does: before glibc 2.34 dlsym calls calloc, and
 * copes with NULL. It needs no lock, since the first allocation comes before any second thread. */
static bool has_allocator(void) {
    static enum { UNKNOWN, SEARCHING, FOUND } state;
    if (state == UNKNOWN) {
        state = SEARCHING;
        find_next(&next.calloc, "calloc");
        find_next(&next.realloc, "realloc");
        find_next(&next.memalign, "memalign");
        find_next(&next.free, "free");
        find_next(&next.usable_size, "malloc_usable_size");
        Dl_info allocator, libc;
        next.is_glibc = dladdr(find_next(&next.malloc, "malloc"), &allocator) != 0 &&
                        dladdr(gnu_get_libc_version(), &libc) != 0 &&
                        allocator.dli_fbase == libc.dli_fbase;
        state = FOUND;
    }
    return state == FOUND;
}

bool rb_heap_is_counted(void) {
    return has_allocator() && next.is_glibc;
}

void rb_heap_shift(size_t bytes) {
    if (has_allocator())
        (void)next.malloc(bytes);
}

/* glibc pads a block by an amount that depends on what was freed before. So that equal requests
 * always count the same, a block ends in a tag: the size asked for. A canary follows that size. */
static const uint64_t canary = UINT64_C(0xffc3a5e1ffd2b4f0); /* Two NaNs. */

static size_t with_tag(size_t size) {
    const size_t extra = next.is_glibc ? sizeof canary + sizeof size : 0;
    return size > SIZE_MAX - extra ? SIZE_MAX : size + extra;
}

static size_t room_before_tag(void *block) {
    return next.usable_size(block) - sizeof(size_t);
}

/* The size that was asked for. It is called as a block is freed, and so also checks the canary. */
static int64_t size_of(char *block) {
    if (block == NULL || !next.is_glibc)
        return 0;
    const size_t room = room_before_tag(block);
    size_t tag;
    memcpy(&tag, block + room, sizeof tag);
    const bool sane = tag <= room - sizeof canary;
    if (!sane || memcmp(block + tag, &canary, sizeof canary) != 0)
        overrun = true;
    return (int64_t)(sane ? tag : room);
}

/* glibc has this from 2.32 on. */
extern char __libc_single_threaded __attribute__((weak));

/* Gives the new count. Locked instructions would slow a kernel that allocates by some percent. */
static int64_t add_to(_Atomic int64_t *count, int64_t amount) {
    if (&__libc_single_threaded == NULL || !__libc_single_threaded)
        return atomic_fetch_add(count, amount) + amount;
    const int64_t sum = *count + amount;
    atomic_store_explicit(count, sum, memory_order_relaxed);
    return sum;
}

static void *count_block(char *block, size_t size, const void *caller) {
    add_to(&allocations, 1);
    if (block == NULL && size > 0)
        rb_note_refused_memory(size);
    if (block == NULL || !next.is_glibc)
        return block;
    memcpy(block + size, &canary, sizeof canary);
    memcpy(block + room_before_tag(block), &size, sizeof size);
    const int64_t live = add_to(&live_bytes, (int64_t)size);
    if (live > peak_bytes)
        atomic_store_explicit(&peak_bytes, live, memory_order_relaxed);
    if (plugin_start <= (uintptr_t)caller && (uintptr_t)caller < plugin_end)
        own_allocations++;
    return block;
}

static void *allocate(size_t alignment, size_t size, const void *caller) {
    if (!has_allocator())
        return NULL;
    void *block =
        alignment == 0 ? next.malloc(with_tag(size)) : next.memalign(alignment, with_tag(size));
    if (block != NULL && dirty_blocks)
        memset(block, 0xff, size < MOST_DIRTY_BYTES ? size : MOST_DIRTY_BYTES);
    return count_block(block, size, caller);
}

#define CALLER __builtin_return_address(0)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size) {
    return allocate(0, size, CALLER);
}

void *memalign(size_t alignment, size_t size) {
    return allocate(alignment, size, CALLER);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return allocate(alignment, size, CALLER);
}

void *valloc(size_t size) {
    return allocate((size_t)getpagesize(), size, CALLER);
}

void *pvalloc(size_t size) {
    const size_t page = (size_t)getpagesize();
    return allocate(page, size > SIZE_MAX - page ? size : rb_round_up(size, page), CALLER);
}

/* A caller may use all that this gives, so it must leave out the canary and the tag. */
size_t malloc_usable_size(void *block) {
    return rb_heap_is_counted() ? (size_t)size_of(block) : next.usable_size(block);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = allocate(alignment, size, CALLER);
    return *block != NULL ? 0 : ENOMEM;
}

void *calloc(size_t count, size_t size) {
    if (!has_allocator())
        return NULL;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    return count_block(next.calloc(1, with_tag(bytes)), bytes, CALLER);
}

void *realloc(void *block, size_t size) {
    if (!has_allocator())
        return NULL;
    const int64_t before = size_of(block);
    void *moved = next.realloc(block, with_tag(size));
    if (moved != NULL)
        add_to(&live_bytes, -before);
    return count_block(moved, size, CALLER);
}

void free(void *block) {
    if (!has_allocator())
        return;
    add_to(&live_bytes, -size_of(block));
    next.free(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void rb_heap_usage(struct rb_usage *usage) {
    usage->heap_bytes = live_bytes;
    usage->peak_heap_bytes = peak_bytes;
}

#endif
/* NOLINTEND(bugprone-reserved-identifier) */
