/* Preloads the observer, and reads its logs. */
#include "host/reads.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"

/* The name by which other processes reach a file that this one has open. */
static const char *path_of_descriptor(int file) {
    return rb_intern_printf("/proc/%d/fd/%d", getpid(), file);
}

const char *rb_log_of_tree(const char *tree) {
    return rb_joined(tree, "", ".reads");
}

const char *rb_log_of_plugin(const char *path) {
    static GMutex lock;
    static GData *logs;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (g_datalist_get_data(&logs, path) == NULL)
        g_datalist_set_data(&logs, path,
                            (char *)path_of_descriptor(memfd_create("reads", MFD_CLOEXEC)));
    return g_datalist_get_data(&logs, path);
}

/* The observer's path under /proc, because LD_PRELOAD cannot hold a path with a space. */
static const char *observer_path(void) {
    static const char *path;
    if (g_once_init_enter(&path)) {
        const int file = open(rb_intern_taking(rb_tree_path(RB_OBSERVER)), O_RDONLY | O_CLOEXEC);
        g_once_init_leave(&path, path_of_descriptor(file));
    }
    return path;
}

GStrv rb_observe_reads(GStrv environment, const char *log) {
    const char *preloaded =
        rb_joined(g_environ_getenv(environment, "LD_PRELOAD"), " ", observer_path());
    /* AddressSanitizer would refuse to start behind a preloaded library. */
    const char *options =
        rb_joined("verify_asan_link_order=0", ":", g_environ_getenv(environment, "ASAN_OPTIONS"));
    environment = g_environ_setenv(environment, "LD_PRELOAD", preloaded, TRUE);
    environment = g_environ_setenv(environment, "ASAN_OPTIONS", options, TRUE);
    return g_environ_setenv(environment, "RNNBENCH_READS", log, TRUE);
}

/* Python opens a/__pycache__/m.TAG.pyc in place of a/m.py. */
static const char *source_of(const char *path) {
    const char *cache = g_str_has_suffix(path, ".pyc") ? g_strrstr(path, "/__pycache__/") : NULL;
    if (cache == NULL)
        return rb_intern(path);
    const char *name = strrchr(path, '/') + 1;
    return rb_intern_printf("%.*s/%.*s.py", (int)(cache - path), path, (int)strcspn(name, "."),
                            name);
}

GPtrArray *rb_take_reads(const char *log, long *position) {
    GPtrArray *paths = g_ptr_array_new();
    FILE *file = fopen(log, "re");
    if (file == NULL)
        return paths;
    g_autofree char *path = NULL;
    size_t room = 0;
    (void)fseek(file, *position, SEEK_SET);
    /* A worker may be in the middle of the last one. */
    for (ssize_t size; (size = getdelim(&path, &room, '\0', file)) > 0 && path[size - 1] == '\0';
         *position += size)
        g_ptr_array_add(paths, (char *)source_of(path));
    (void)fclose(file);
    return paths;
}
