#include "input/suites.h"

#include <string.h>

#include "base/paths.h"

static const char *const extensions[] = {".cases", ".csv", NULL};

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GStrv rb_suite_names(void) {
    g_autofree char *path = rb_tree_path(RB_SUITE_FOLDER);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const char *file; folder != NULL && (file = g_dir_read_name(folder)) != NULL;) {
        const char *dot = strrchr(file, '.');
        if (dot != NULL && g_strv_contains(extensions, dot))
            g_ptr_array_add(names, g_strndup(file, (size_t)(dot - file)));
    }
    g_ptr_array_sort(names, by_name);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

char *rb_suite_path(const char *name) {
    if (strchr(name, '/') != NULL)
        return NULL;
    g_autofree char *folder = rb_tree_path(RB_SUITE_FOLDER);
    for (const char *const *extension = extensions; *extension != NULL; extension++) {
        g_autofree char *path = g_strconcat(folder, "/", name, *extension, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
