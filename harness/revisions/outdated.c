/* Compares what a given plugin has loaded with the files of its project, by their dates. */
#include "revisions/outdated.h"

#include <string.h>

#include "base/text.h"
#include "host/elf_file.h"
#include "host/search_paths.h"
#include "revisions/resemblance.h"

/* Where a loaded file's originals are. The project's tree leaves out vendored code, so a package
 * that pip has installed from there has a tree of its own. */
static rb_tree *tree_of(const char *path, const struct rb_surroundings *around) {
    const char *source = g_hash_table_lookup(around->installed, path);
    const char *within = source != NULL ? rb_path_under(around->project, source) : NULL;
    const char *root =
        within != NULL && rb_is_vendored(rb_joined(within, "", "/")) ? source : around->project;
    if (!g_hash_table_contains(around->trees, root))
        g_hash_table_insert(around->trees, (char *)root, rb_tree_of_checkout(root));
    return g_hash_table_lookup(around->trees, root);
}

/* A library that a search has found outside the project, or a file that pip installed from it. */
static bool may_be_installed_copy(const char *path, const struct rb_surroundings *around) {
    if (rb_path_under(around->project, rb_real_path(path)) != NULL &&
        !rb_is_in_environment(path, around->project))
        return false;
    if (strstr(path, "-packages/") == NULL)
        return rb_is_library(path) && !rb_holds(rb_folder_of(path), "libc.so.6") &&
               g_str_has_prefix(rb_name_of(path), "lib") &&
               !g_ptr_array_find((GPtrArray *)around->run_path, rb_real_path(rb_folder_of(path)),
                                 NULL);
    if (g_hash_table_add(around->installed, (char *)rb_import_root(path)))
        rb_add_installed_files(around->installed, rb_import_root(path), around->project,
                               around->project);
    return g_hash_table_contains(around->installed, path);
}

/* One package may have several modules of one name that resemble each other. */
static bool is_installed_too(const char *path, GHashTable *installed) {
    g_autoptr(GList) copies = g_hash_table_get_keys(installed);
    for (const GList *copy = copies; copy != NULL; copy = copy->next)
        if (rb_name_of(copy->data) == rb_name_of(path) &&
            rb_code_digest(copy->data, NULL) == rb_code_digest(path, NULL))
            return true;
    return false;
}

const char *rb_newer_version_of(const struct rb_loaded_file *file, const struct rb_plugin *plugin,
                                const struct rb_surroundings *around) {
    if (rb_is_version_stamp(file->path) || !may_be_installed_copy(file->path, around))
        return NULL;
    const GPtrArray *namesakes = rb_tree_files_named(tree_of(file->path, around), file->path);
    for (guint i = 0; i < namesakes->len; i++) {
        const char *own = namesakes->pdata[i];
        if (rb_changed_us(own) > rb_changed_us(file->path) &&
            rb_code_digest(own, NULL) != file->digest && rb_are_versions(own, file->path) &&
            rb_digest_as_loaded(plugin->code, own) == NULL &&
            !is_installed_too(own, around->installed))
            return own;
    }
    return NULL;
}

/* A copy or a clone writes a library and its sources in any order, but at about the same time. */
enum { SAME_TIME_US = G_USEC_PER_SEC / 2 };

/* Whether that library is meant to be of the project's sources as they are now. A baseline may
 * have an old one on its run path. A Python plugin's own libraries count too, since its modules are
 * always as last saved. */
static bool should_be_current(const char *path, const struct rb_plugin *plugin,
                              bool may_be_a_baseline_s, const struct rb_surroundings *around) {
    if (!rb_is_library(path) || rb_is_of_the_system(path) || path == rb_real_path(plugin->path))
        return false;
    if (strstr(path, "-packages/") != NULL)
        return may_be_installed_copy(path, around);
    if (rb_path_under(around->project, path) == NULL)
        return strstr(path, "/lib-dynload/") == NULL && !rb_is_shared_folder(rb_folder_of(path)) &&
               (!may_be_a_baseline_s ||
                !g_ptr_array_find((GPtrArray *)around->run_path, rb_folder_of(path), NULL));
    return rb_is_module(plugin->path) && !rb_is_in_environment(path, around->project) &&
           !rb_is_vendored(rb_path_under(around->project, path));
}

/* Whether a later build has left this library be, as it came out equal or is a baseline's. */
static bool is_kept_on_purpose(const char *library, const char *source, bool may_be_a_baseline_s,
                               const rb_tree *tree) {
    const GPtrArray *namesakes = rb_tree_files_named(tree, library);
    for (guint i = 0; i < namesakes->len; i++)
        if (rb_modified_us(namesakes->pdata[i]) > rb_modified_us(source) &&
            (may_be_a_baseline_s ||
             rb_code_digest(namesakes->pdata[i], NULL) == rb_code_digest(library, NULL)))
            return true;
    return false;
}

/* A stripped extension module shows only its entry point, so any source may be one of its own. */
static GPtrArray *possible_sources_of(const char *library, rb_tree *tree) {
    GPtrArray *sources = rb_sources_of(library, tree);
    g_autoptr(GHashTable) files = rb_elf_sources(library);
    g_autoptr(GHashTable) exports = rb_elf_exports(library);
    const bool is_opaque =
        g_hash_table_size(files) == 0 &&
        g_hash_table_contains(exports, rb_joined("PyInit_", "", rb_stem_of(library))) &&
        (rb_path_under(tree->root, library) != NULL || strstr(library, "-packages/") != NULL);
    for (guint i = 0; is_opaque && i < tree->files->len; i++)
        if (rb_is_source(tree->files->pdata[i]) &&
            !rb_is_beside_the_product(rb_path_under(tree->root, tree->files->pdata[i])))
            g_ptr_array_add(sources, tree->files->pdata[i]);
    return sources;
}

const char *rb_newer_source_of(const struct rb_loaded_file *file, const struct rb_plugin *plugin,
                               bool may_be_a_baseline_s, const struct rb_surroundings *around) {
    const char *library = rb_real_path(file->path);
    if (file->generated || !should_be_current(library, plugin, may_be_a_baseline_s, around))
        return NULL;
    rb_tree *tree = tree_of(library, around);
    g_autoptr(GPtrArray) sources = possible_sources_of(library, tree);
    for (guint i = 0; i < sources->len; i++) {
        const char *source = sources->pdata[i];
        if (rb_modified_us(source) > rb_changed_us(library) + SAME_TIME_US &&
            !rb_code_has_read(plugin->code, source) &&
            !(rb_path_under(around->project, library) != NULL &&
              is_kept_on_purpose(library, source, may_be_a_baseline_s, tree)))
            return source;
    }
    return NULL;
}
