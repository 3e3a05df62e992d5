/* Lists and finds the installed case files. */
#include "input/suites.h"

#include <string.h>

#include "base/paths.h"

static const char *const extensions[] = {".cases", ".csv", NULL};

GStrv rb_suite_names(void) {
    g_autofree char *folder = rb_tree_path(RB_SUITE_FOLDER);
    return rb_stems_in(folder, extensions, NULL);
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
