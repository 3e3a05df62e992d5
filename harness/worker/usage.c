/* Adds up the heap, mapped and static memory, and counts open files and threads. */
#include "worker/usage.h"

#include <dirent.h>

#include "worker/heap.h"
#include "worker/mappings.h"

static struct rb_usage start;
static int64_t bytes_before_load;

static int64_t count_entries(const char *path) {
    DIR *folder = opendir(path);
    if (folder == NULL)
        return 0;
    int64_t count = 0;
    while (readdir(folder) != NULL)
        count++;
    closedir(folder);
    return count;
}

static int64_t held_bytes(void) {
    struct rb_usage now;
    rb_heap_usage(&now);
    return now.heap_bytes + rb_resident_bytes() + rb_static_bytes();
}

void rb_usage_before_load(void) {
    bytes_before_load = held_bytes();
}

void rb_usage_begin(bool counts_load) {
    const int64_t loaded_bytes = counts_load ? held_bytes() - bytes_before_load : 0;
    start = rb_usage_now(true);
    start.static_bytes -= loaded_bytes;
}

struct rb_usage rb_usage_now(bool with_resident_bytes) {
    struct rb_usage now;
    rb_heap_usage(&now);
    return (struct rb_usage){
        .heap_bytes = now.heap_bytes - start.heap_bytes,
        .peak_heap_bytes = now.peak_heap_bytes - start.heap_bytes,
        .mapped_bytes = rb_mapped_bytes() - start.mapped_bytes,
        .resident_bytes = with_resident_bytes ? rb_resident_bytes() - start.resident_bytes : 0,
        .static_bytes = with_resident_bytes ? rb_static_bytes() - start.static_bytes : 0,
        .handles =
            count_entries("/proc/self/fd") + count_entries("/proc/self/task") - start.handles,
    };
}
