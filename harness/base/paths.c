/* Finds the tree that the running program belongs to, and lists or removes a folder. */
#include "base/paths.h"

#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

char *rb_tree_path(const char *relative) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(program, "..", "..", relative, NULL);
    return g_canonicalize_filename(path, NULL);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv rb_stems_in(const char *folder, const char *const *extensions, GError **error) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, error);
    GPtrArray *stems = g_ptr_array_new();
    for (const char *file; files != NULL && (file = g_dir_read_name(files)) != NULL;) {
        const char *dot = strrchr(file, '.');
        if (dot != NULL && g_strv_contains(extensions, dot))
            g_ptr_array_add(stems, g_strndup(file, (size_t)(dot - file)));
    }
    g_ptr_array_sort(stems, by_text);
    g_ptr_array_add(stems, NULL);
    return (GStrv)g_ptr_array_free(stems, FALSE);
}

void rb_remove_tree(const char *path) {
    FTS *walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (walk == NULL)
        return;
    /* Some builds leave folders that are read-only. */
    for (const FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        (void)(entry->fts_info == FTS_D ? chmod(entry->fts_path, 0700) : remove(entry->fts_path));
    fts_close(walk);
}
