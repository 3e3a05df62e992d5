#include "worker/usage.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "worker/heap.h"
#include "worker/mappings.h"

static struct rb_usage start;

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

static int64_t huge_page_bytes(void) {
    static const char field[] = "AnonHugePages:";
    FILE *file = fopen("/proc/self/smaps_rollup", "re");
    if (file == NULL)
        return 0;
    int64_t kibibytes = 0;
    for (char line[256]; fgets(line, sizeof line, file) != NULL;)
        if (strncmp(line, field, strlen(field)) == 0)
            kibibytes = strtoll(line + strlen(field), NULL, 10);
    (void)fclose(file);
    return kibibytes << 10;
}

void rb_usage_begin(void) {
    start = rb_usage_now(true);
}

struct rb_usage rb_usage_now(bool with_resident_bytes) {
    struct rb_usage now;
    rb_heap_usage(&now);
    return (struct rb_usage){
        .heap_bytes = now.heap_bytes - start.heap_bytes,
        .peak_heap_bytes = now.peak_heap_bytes - start.heap_bytes,
        .mapped_bytes = rb_mapped_bytes() - start.mapped_bytes,
        .resident_bytes = with_resident_bytes ? rb_resident_bytes() - start.resident_bytes : 0,
        .huge_page_bytes = with_resident_bytes ? huge_page_bytes() : 0,
        .handles =
            count_entries("/proc/self/fd") + count_entries("/proc/self/task") - start.handles,
    };
}
