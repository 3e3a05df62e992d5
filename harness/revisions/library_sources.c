/* A compiler leaves the name of each source file in the symbol table. */
#include "revisions/library_sources.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "host/code.h"
#include "revisions/elf_file.h"

static const char *name_of(const char *path) {
    return rb_intern(strrchr(path, '/') + 1);
}

/* Whether it is a header with one of the sources in or below its folder, or beside its include/. */
static bool is_header_of(const GPtrArray *sources, const char *path, const char *tree) {
    if (!g_regex_match_simple("\\.(h|hh|hpp|hxx|cuh|inc|inl)$", path, G_REGEX_RAW, 0))
        return false;
    const char *include = g_strrstr(path + strlen(tree), "/include/");
    g_autofree char *folder =
        g_strndup(path, (size_t)((include != NULL ? include : strrchr(path, '/')) - path));
    for (guint i = 0; i < sources->len; i++)
        if (rb_path_under(folder, sources->pdata[i]) != NULL)
            return true;
    return false;
}

static bool share_a_function(const char *a, const char *b) {
    g_autoptr(GHashTable) of_a = rb_elf_exports(a);
    g_autoptr(GHashTable) of_b = rb_elf_exports(b);
    g_autoptr(GList) names = g_hash_table_get_keys(of_a);
    for (const GList *name = names; name != NULL; name = name->next)
        if (g_hash_table_contains(of_b, name->data) && name->data != rb_intern("_init") &&
            name->data != rb_intern("_fini"))
            return true;
    /* With nothing to go by, it may be the same code. */
    return names == NULL;
}

/* Whether the tree's only source of that name has gone into a library of the tree's that has no
 * function in common with this one, whose source then just has the same name. */
static bool is_source_of_another(const char *source, const char *library, const GPtrArray *files) {
    bool is_of_another = false;
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        if (path != source && name_of(path) == name_of(source))
            return false;
        if (strstr(name_of(path), ".so") == NULL)
            continue;
        g_autoptr(GHashTable) names = rb_elf_sources(path);
        if (!g_hash_table_contains(names, name_of(source)))
            continue;
        if (share_a_function(library, path))
            return false;
        is_of_another = true;
    }
    return is_of_another;
}

const char *rb_changed_source_of(const char *library, const GPtrArray *files, const char *tree,
                                 const char *other_tree) {
    g_autoptr(GHashTable) names = rb_elf_sources(library);
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; g_hash_table_size(names) > 0 && i < files->len; i++) {
        if (g_hash_table_contains(names, name_of(files->pdata[i])) &&
            !is_source_of_another(files->pdata[i], library, files)) {
            g_hash_table_add(found, (char *)name_of(files->pdata[i]));
            g_ptr_array_add(sources, files->pdata[i]);
        }
    }
    /* A large library shares a few names, such as gemm.c, with any project. */
    if (sources->len == 0 || 2 * g_hash_table_size(found) < g_hash_table_size(names))
        return NULL;
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i], *within = rb_path_under(tree, path);
        if ((g_hash_table_contains(found, name_of(path)) || is_header_of(sources, path, tree)) &&
            rb_code_digest(path, tree) !=
                rb_code_digest(rb_joined(other_tree, "/", within), other_tree))
            return rb_intern(within);
    }
    return NULL;
}
