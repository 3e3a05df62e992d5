/* Replacements for mmap, mremap and munmap, and counts of the pages that are resident. */
#include "worker/mappings.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/size.h"
#include "worker/limits.h"

/* By default, Linux allows a process no more than MOST_REGIONS mappings. */
enum { MOST_REGIONS = 65536, PAGES_PER_QUERY = 4096, MOST_SHIFTED_PAGES = 512 };

struct region {
    uintptr_t start, end;
};

/* Highest first, since Linux hands out addresses downwards. */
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

static size_t first_starting_below(uintptr_t address) {
    size_t low = 0;
    for (size_t high = region_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (regions[middle].start < address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void remember(struct region region) {
    if (region.start >= region.end || region_count == MOST_REGIONS)
        return;
    const size_t at = first_starting_below(region.start);
    memmove(regions + at + 1, regions + at, (region_count++ - at) * sizeof *regions);
    regions[at] = region;
}

/* Removes the region from the table, and returns whether any of it was there. */
static bool forget(struct region gone) {
    const size_t first = first_starting_below(gone.end);
    size_t end = first;
    while (end < region_count && regions[end].end > gone.start)
        end++;
    if (end == first)
        return false;
    const struct region above = {gone.end, regions[first].end};
    const struct region below = {regions[end - 1].start, gone.start};
    memmove(regions + first, regions + end, (region_count - end) * sizeof *regions);
    region_count -= end - first;
    remember(above);
    remember(below);
    return true;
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

void rb_mappings_shift(size_t draw) {
    rb_reserve(&(struct rb_buffer){0}, draw % MOST_SHIFTED_PAGES * (size_t)getpagesize());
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

static int add_static_data(struct dl_phdr_info *library, size_t size, void *bytes) {
    (void)size;
    const size_t page = (size_t)getpagesize();
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        const uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        const bool is_own = (uintptr_t)regions - start < segment->p_memsz;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || is_own)
            continue;
        /* Whether a file's pages are resident depends on who has read it lately. */
        *(int64_t *)bytes +=
            (int64_t)segment->p_filesz +
            resident_in((struct region){rb_round_up(start + segment->p_filesz, page),
                                        rb_round_up(start + segment->p_memsz, page)});
    }
    return 0;
}

int64_t rb_static_bytes(void) {
    int64_t bytes = 0;
    dl_iterate_phdr(add_static_data, &bytes);
    return bytes;
}

int64_t rb_count_unmapped(bool counting) {
    pthread_mutex_lock(&lock);
    const int64_t bytes = unmapped_bytes;
    unmapped_bytes = 0;
    counting_unmapped = counting;
    pthread_mutex_unlock(&lock);
    return bytes;
}
