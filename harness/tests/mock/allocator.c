/* An allocator to preload, which shares nothing with glibc's: each block is a mapping, whose first
 * page holds its size. */
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static size_t *header_of(void *block) {
    return (size_t *)((char *)block - getpagesize());
}

static void *map_block(size_t size) {
    const size_t page = (size_t)getpagesize();
    size_t *header =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (header == MAP_FAILED)
        return NULL;
    *header = size;
    return (char *)header + page;
}

static void unmap_block(void *block) {
    if (block != NULL)
        munmap(header_of(block), (size_t)getpagesize() + *header_of(block));
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *malloc(size_t size) {
    return map_block(size);
}

EXPORTED void *calloc(size_t count, size_t size) {
    return map_block(count * size);
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    return alignment <= (size_t)getpagesize() ? map_block(size) : NULL;
}

EXPORTED void *realloc(void *block, size_t size) {
    void *moved = map_block(size);
    if (moved != NULL && block != NULL) {
        memcpy(moved, block, size < *header_of(block) ? size : *header_of(block));
        unmap_block(block);
    }
    return moved;
}

EXPORTED void free(void *block) {
    unmap_block(block);
}

EXPORTED size_t malloc_usable_size(void *block) {
    return block != NULL ? *header_of(block) : 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
