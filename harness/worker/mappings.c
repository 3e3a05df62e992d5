#include "worker/mappings.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/size.h"
#include "worker/limits.h"

/* Linux allows a process no more by default. */
enum { MOST_REGIONS = 65536, PAGES_PER_QUERY = 4096 };

struct region {
    uintptr_t start, end;
};

static struct region regions[MOST_REGIONS];
static size_t region_count;
static bool counting_unmapped;
static int64_t unmapped_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct region pages_of(const void *address, size_t bytes) {
    const uintptr_t start = (uintptr_t)address;
    return (struct region){start, start + rb_round_up(bytes, (size_t)getpagesize())};
}

static int64_t resident_in(struct region region) {
    const size_t page = (size_t)getpagesize();
    int64_t count = 0;
    for (uintptr_t at = region.start; at < region.end; at += PAGES_PER_QUERY * page) {
        unsigned char present[PAGES_PER_QUERY];
        const size_t left = (region.end - at) / page;
        const size_t pages = left < PAGES_PER_QUERY ? left : PAGES_PER_QUERY;
        if (mincore((void *)at, pages * page, present) != 0)
            break;
        for (size_t i = 0; i < pages; i++)
            count += present[i] & 1;
    }
    return count * (int64_t)page;
}

static void remember(struct region region) {
    if (region.start < region.end && region_count < MOST_REGIONS)
        regions[region_count++] = region;
}

/* Says whether any of it was known. */
static bool forget(struct region gone) {
    bool known = false;
    for (size_t i = region_count; i-- > 0;) {
        const struct region old = regions[i];
        if (old.end <= gone.start || gone.end <= old.start)
            continue;
        regions[i] = regions[--region_count];
        remember((struct region){old.start, gone.start});
        remember((struct region){gone.end, old.end});
        known = true;
    }
    return known;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    pthread_mutex_lock(&lock);
    void *mapped = (void *)syscall(SYS_mmap, address, bytes, protection, flags, file, offset);
    if (mapped != MAP_FAILED) {
        forget(pages_of(mapped, bytes));
        if (flags & MAP_ANONYMOUS)
            remember(pages_of(mapped, bytes));
    } else if (errno == ENOMEM && !(flags & MAP_HUGETLB)) {
        rb_note_refused_memory(bytes);
    }
    pthread_mutex_unlock(&lock);
    return mapped;
}

void *mmap64(void *address, size_t bytes, int protection, int flags, int file, off64_t offset) {
    return mmap(address, bytes, protection, flags, file, offset);
}

void *mremap(void *address, size_t old_bytes, size_t bytes, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    pthread_mutex_lock(&lock);
    void *mapped = (void *)syscall(SYS_mremap, address, old_bytes, bytes, flags, target);
    if (mapped != MAP_FAILED) {
        const bool anonymous = forget(pages_of(address, old_bytes));
        forget(pages_of(mapped, bytes));
        if (anonymous)
            remember(pages_of(mapped, bytes));
    } else if (errno == ENOMEM && !(flags & MAP_HUGETLB)) {
        rb_note_refused_memory(bytes);
    }
    pthread_mutex_unlock(&lock);
    return mapped;
}

int munmap(void *address, size_t bytes) {
    pthread_mutex_lock(&lock);
    if (counting_unmapped)
        unmapped_bytes += resident_in(pages_of(address, bytes));
    const int status = (int)syscall(SYS_munmap, address, bytes);
    if (status == 0)
        forget(pages_of(address, bytes));
    pthread_mutex_unlock(&lock);
    return status;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

bool rb_reserve(struct rb_buffer *buffer, size_t bytes) {
    if (bytes <= buffer->bytes)
        return true;
    if (buffer->memory != NULL)
        syscall(SYS_munmap, buffer->memory, buffer->bytes);
    void *memory = (void *)syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    *buffer = memory != MAP_FAILED ? (struct rb_buffer){memory, bytes} : (struct rb_buffer){0};
    return buffer->memory != NULL;
}

static int64_t size_of(struct region region) {
    return (int64_t)(region.end - region.start);
}

static int64_t total(int64_t (*bytes_in)(struct region)) {
    int64_t bytes = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < region_count; i++)
        bytes += bytes_in(regions[i]);
    pthread_mutex_unlock(&lock);
    return bytes;
}

int64_t rb_mapped_bytes(void) {
    return total(size_of);
}

int64_t rb_resident_bytes(void) {
    return total(resident_in);
}

int64_t rb_count_unmapped(bool counting) {
    pthread_mutex_lock(&lock);
    const int64_t bytes = unmapped_bytes;
    unmapped_bytes = 0;
    counting_unmapped = counting;
    pthread_mutex_unlock(&lock);
    return bytes;
}
