/* Sets what a build has loaded against what its tree holds. */
#include "revisions/same_code.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "pool/code_digest.h"

static bool is_library(const char *path) {
    return strstr(path, ".so") != NULL &&
           g_regex_match_simple("\\.so(\\.\\d+)*$", path, G_REGEX_RAW, 0);
}

static bool is_module(const char *path) {
    return g_str_has_suffix(path, ".py");
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* The paths of its libraries and modules, in order. */
static GPtrArray *code_in(const char *tree) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    FTS *walk = fts_open((char *[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    if (walk == NULL)
        return paths;
    for (const FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
            (is_module(entry->fts_name) || is_library(entry->fts_name)))
            g_ptr_array_add(paths, g_strdup(entry->fts_path));
    fts_close(walk);
    return paths;
}

static const char *folder_of(const char *path) {
    return rb_intern_taking(g_path_get_dirname(path));
}

static bool holds(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static const char *real_path(const char *path) {
    const char *real = rb_intern_taking(realpath(path, NULL));
    return real != NULL ? real : path;
}

/* A checkout often holds its interpreter's environment, which is no part of any revision. */
static bool is_in_environment(const char *path, const char *checkout) {
    for (const char *folder = folder_of(path); rb_path_under(checkout, folder) != NULL;
         folder = folder_of(folder))
        if (holds(folder, "pyvenv.cfg") || holds(folder, "conda-meta") ||
            g_str_has_suffix(folder, "/site-packages"))
            return true;
    return false;
}

/* The folder that a module is imported from: the one above its outermost package. */
static const char *import_root(const char *path) {
    const char *packages = g_strrstr(path, "-packages/");
    if (packages != NULL)
        return rb_intern_printf("%.*s-packages", (int)(packages - path), path);
    const char *folder = folder_of(path);
    while (holds(folder, "__init__.py") && folder != folder_of(folder))
        folder = folder_of(folder);
    return folder;
}

/* Where a project keeps the packages that it installs. Elsewhere, as in tests/numpy/, a module may
 * well have another project's name. */
static bool is_source_root(const char *folder, const char *tree) {
    return !holds(folder, "__init__.py") &&
           (g_str_equal(folder, tree) || g_str_has_suffix(folder, "/src") ||
            g_str_has_suffix(folder, "/lib") || g_str_has_suffix(folder, "/python") ||
            holds(folder, "pyproject.toml") || holds(folder, "setup.py"));
}

/* Whether the tree's file is a version of the loaded one, going by their names. */
static bool is_namesake(const char *own, const char *loaded, const char *tree) {
    if (strcmp(strrchr(own, '/'), strrchr(loaded, '/')) != 0)
        return false;
    if (!is_module(loaded))
        return true;
    const char *root = import_root(loaded), *name = loaded + strlen(root);
    /* os.py marks the standard library. */
    return g_str_has_suffix(own, name) && !holds(root, "os.py") &&
           is_source_root(rb_intern_printf("%.*s", (int)(strlen(own) - strlen(name)), own), tree);
}

static char *content_of(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *content = NULL;
    return g_file_get_contents(path, &content, NULL, NULL) ? content : g_strdup("");
}

/* Adds the paths of the code that a distribution has in `packages`, if pip installed it from the
 * checkout. The modules of an editable one only point there. */
static void add_installed_files(GHashTable *paths, const char *packages, const char *distribution,
                                const char *checkout) {
    g_autofree char *folder = g_strdup_printf("%s/%s.dist-info", packages, distribution);
    g_autofree char *source = content_of(folder, "direct_url.json");
    g_autofree char *address = g_filename_to_uri(checkout, NULL, NULL);
    if (strstr(source, rb_joined(address, "", "\"")) == NULL &&
        strstr(source, rb_joined(address, "", "/")) == NULL)
        return;
    const bool is_editable = g_regex_match_simple("\"editable\": *true", source, G_REGEX_RAW, 0);
    g_autofree char *record = content_of(folder, "RECORD");
    g_auto(GStrv) lines = g_strsplit(record, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        const char *path = rb_intern_printf("%s/%.*s", packages, (int)strcspn(*line, ","), *line);
        if (is_library(path) || (is_module(path) && !is_editable))
            g_hash_table_add(paths, (char *)path);
    }
}

/* What is known of the project's own files while a side's are looked at. */
struct project_files {
    GPtrArray *in_tree;
    GHashTable *installed; /* By pip from the checkout; and the folders that were searched. */
};

static bool was_installed_from(const char *checkout, const char *path, GHashTable *installed) {
    if (strstr(path, "-packages/") == NULL)
        return false;
    const char *packages = import_root(path);
    if (g_hash_table_add(installed, (char *)packages)) {
        g_auto(GStrv) names = rb_stems_in(packages, (const char *[]){".dist-info", NULL}, NULL);
        for (char **name = names; *name != NULL; name++)
            add_installed_files(installed, packages, *name, checkout);
    }
    return g_hash_table_contains(installed, path);
}

/* The __init__.py of the installed package that the file is part of, or NULL. */
static const char *installed_package_of(const char *path) {
    const char *packages = g_strrstr(path, "-packages/");
    const char *end = packages != NULL ? strchr(packages + strlen("-packages/"), '/') : NULL;
    return end != NULL ? rb_intern_printf("%.*s/__init__.py", (int)(end - path), path) : NULL;
}

/* Whether it is part of an installed copy of the project, and the tree has no such file. */
static bool is_from_installed_copy(const struct rb_loaded_file *file,
                                   const struct rb_origin *origin, struct project_files own) {
    const char *package = installed_package_of(file->path);
    const bool is_listed = was_installed_from(origin->checkout, file->path, own.installed);
    bool is_of_project = is_listed;
    for (guint i = 0; i < own.in_tree->len; i++) {
        const char *path = own.in_tree->pdata[i];
        const bool same_name =
            is_listed ? g_str_has_suffix(path, file->path + strlen(import_root(file->path)))
                      : is_namesake(path, file->path, origin->tree);
        if (same_name && rb_code_digest(path, origin->tree) == file->digest)
            return false;
        is_of_project |= same_name || (package != NULL && is_namesake(path, package, origin->tree));
    }
    return is_of_project;
}

/* As when both builds install to one place, where the later overwrites the earlier. */
static bool is_shared_product(const struct rb_origin *origin, const struct rb_loaded_file *file) {
    if (origin->other_tree == origin->tree || file->generated ||
        file->written_us < origin->builds_began_us)
        return false;
    g_autoptr(GArray) others = rb_code_files(origin->other_code, NULL);
    for (size_t i = 0; i < rb_length(others); i++)
        if (real_path(g_array_index(others, struct rb_loaded_file, i).path) ==
            real_path(file->path))
            return true;
    return false;
}

/* Why the file is not the plugin's own, and what to do about it; or NULL. */
static const char *objection_to(const struct rb_loaded_file *file, const struct rb_origin *origin,
                                struct project_files own) {
    const char *real = real_path(file->path);
    if (rb_path_under(origin->tree, real) != NULL)
        return NULL;
    const char *in_other = rb_path_under(origin->other_tree, real);
    const char *within = in_other != NULL ? in_other : rb_path_under(origin->checkout, real);
    if (within != NULL &&
        rb_code_digest(rb_joined(origin->tree, "/", within), origin->tree) == file->digest)
        return NULL;
    if (in_other != NULL)
        return "from the other side's build; --build must install nothing";
    if (within != NULL && !file->generated && !is_in_environment(real, origin->checkout))
        return "from your checkout, not from its own revision; have --build make it, and find it "
               "from the plugin's folder ($ORIGIN) or by LD_LIBRARY_PATH. A library that no "
               "revision builds belongs outside the checkout";
    if (is_from_installed_copy(file, origin, own))
        return "in place of its own revision's; uninstall it, or have LD_LIBRARY_PATH, PYTHONPATH "
               "or an editable install point into your checkout";
    if (is_shared_product(origin, file))
        return "as the other side does, and a build has written it; --build must write only within "
               "its own folder";
    return NULL;
}

bool rb_require_own_code(const struct rb_plugin *plugin, const GArray *files, GError **error) {
    if (plugin->origin.tree == NULL || files->len == 0)
        return true;
    g_autoptr(GPtrArray) in_tree = code_in(plugin->origin.tree);
    g_autoptr(GHashTable) installed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < files->len; i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        const char *objection =
            objection_to(file, &plugin->origin, (struct project_files){in_tree, installed});
        if (objection != NULL)
            return rb_no_verdict(error, "%s loads %s %s", rb_printable(plugin->label),
                                 rb_printable(file->path), objection);
    }
    return true;
}

/* A Python plugin may yet import any module of its tree. */
static const char *digest_of_own_code(const struct rb_plugin *plugin) {
    const char *tree = plugin->origin.tree;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GArray) files = rb_code_files(plugin->code, NULL);
    for (size_t i = 0; i < rb_length(files); i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        if (rb_path_under(tree, file->path) != NULL)
            g_checksum_update(digest, (const guchar *)file->digest, -1);
    }
    g_autoptr(GPtrArray) paths = is_module(plugin->path) ? code_in(tree) : g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        g_checksum_update(digest,
                          (const guchar *)rb_printable(rb_code_digest(paths->pdata[i], tree)), -1);
    return rb_intern(g_checksum_get_string(digest));
}

const char *rb_same_code_warning(const struct rb_plugin *a, const struct rb_plugin *b) {
    if (a->crashes_on_load || b->crashes_on_load || digest_of_own_code(a) != digest_of_own_code(b))
        return NULL;
    return rb_intern("both sides load the same code; if the kernel has changed, --build or "
                     "--plugin misses the change");
}
