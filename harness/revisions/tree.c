/* The files of a revision that was built aside, and the log of reads that observer/ writes. */
#include "revisions/tree.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/words.h"
#include "host/code.h"
#include "host/reads.h"
#include "host/search_paths.h"

const char *rb_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return rb_intern(slash != NULL ? slash + 1 : path);
}

const char *rb_folder_of(const char *path) {
    return rb_intern_taking(g_path_get_dirname(path));
}

const char *rb_stem_of(const char *path) {
    const char *name = rb_name_of(path);
    return rb_intern_taking(g_strndup(name, strcspn(name, ".")));
}

const char *rb_real_path(const char *path) {
    const char *real = rb_intern_taking(realpath(path, NULL));
    return real != NULL ? real : path;
}

const char *rb_import_root(const char *path) {
    const char *packages = g_strrstr(path, "-packages/");
    if (packages != NULL)
        return rb_intern_printf("%.*s-packages", (int)(packages - path), path);
    const char *folder = rb_folder_of(path);
    while (rb_holds(folder, "__init__.py") && folder != rb_folder_of(folder))
        folder = rb_folder_of(folder);
    return folder;
}

bool rb_holds(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool has_extension(const char *path, const char *const *extensions) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && g_strv_contains(extensions, dot + 1);
}

bool rb_is_library(const char *path) {
    return strstr(path, ".so") != NULL &&
           g_regex_match_simple("\\.so(\\.\\d+)*$", path, G_REGEX_RAW, 0);
}

bool rb_is_module(const char *path) {
    return g_str_has_suffix(path, ".py");
}

bool rb_is_code(const char *path) {
    return rb_is_module(path) || rb_is_library(path);
}

bool rb_is_compiled(const char *path) {
    return rb_is_library(path) || has_extension(path, RB_WORDS("a", "o"));
}

bool rb_is_of_the_system(const char *path) {
    return g_regex_match_simple("^/(usr/(?!local/)|s?bin/|lib(64)?/)", path, G_REGEX_RAW, 0);
}

bool rb_is_in_conda(const char *path) {
    return rb_holds(rb_folder_of(path), "../conda-meta");
}

bool rb_is_shared_folder(const char *folder) {
    return rb_holds(folder, "libc.so.6") || rb_holds(folder, "../conda-meta");
}

bool rb_is_own_program(const char *path) {
    return strchr(rb_name_of(path), '.') == NULL && !rb_is_of_the_system(path) &&
           g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !rb_is_in_conda(path);
}

bool rb_is_include_file(const char *path) {
    return has_extension(path, RB_WORDS("h", "hh", "hpp", "hxx", "cuh", "inc", "inl", "ipp"));
}

bool rb_is_source(const char *path) {
    return rb_is_include_file(path) ||
           has_extension(path, RB_WORDS("c", "cc", "cpp", "cxx", "cu", "s", "S", "asm", "rs",
                                        "ispc", "pyx", "f90", "F90", "zig"));
}

bool rb_is_document(const char *path) {
    return has_extension(path, RB_WORDS("md", "rst", "html", "png", "svg", "pdf")) ||
           g_regex_match_simple("^(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(LOG|S)|NEWS)",
                                rb_name_of(path), G_REGEX_RAW, 0);
}

bool rb_is_template(const char *path) {
    return g_regex_match_simple("\\.(c|cc|cpp|cu|h|hpp|py)\\.\\w+$", path, G_REGEX_RAW, 0) &&
           has_extension(path, RB_WORDS("in", "src", "j2", "jinja", "tmpl", "tpl", "m4"));
}

bool rb_is_version_stamp(const char *path) {
    return g_str_has_suffix(path, "/_version.py");
}

bool rb_is_vendored(const char *path) {
    return g_regex_match_simple("(?i)(^|/)" RB_VENDORED_FOLDER "/", path, G_REGEX_RAW, 0);
}

bool rb_is_beside_the_product(const char *path) {
    return rb_is_document(path) ||
           g_regex_match_simple(
               "(?i)(^|/)\\.|(^|[/_-])((unit|g|conf)?test(s|ing)?|examples?|docs?)[/_.-]", path,
               G_REGEX_RAW, 0);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

GPtrArray *rb_files_in(const char *folder, bool (*is_wanted)(const char *name)) {
    GPtrArray *paths = g_ptr_array_new();
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    if (walk == NULL)
        return paths;
    for (FTSENT *entry; (entry = fts_read(walk)) != NULL;) {
        if (g_str_equal(entry->fts_name, ".git"))
            fts_set(walk, entry, FTS_SKIP);
        else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
                 is_wanted(entry->fts_path))
            g_ptr_array_add(paths, (char *)rb_intern(entry->fts_path));
    }
    fts_close(walk);
    return paths;
}

const char *rb_digest_of_folder(const char *folder, bool (*is_wanted)(const char *name)) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GPtrArray) paths = rb_files_in(folder, is_wanted);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        const char *line = rb_joined(path + strlen(folder), " ", rb_code_digest(path, NULL));
        g_checksum_update(digest, (const guchar *)line, -1);
    }
    return rb_intern(g_checksum_get_string(digest));
}

/* By ctime, since installers keep a file's mtime. But a package manager that makes one more hard
 * link to a file changes its ctime too. */
gint64 rb_changed_us(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const struct timespec time = status.st_nlink > 1 ? status.st_mtim : status.st_ctim;
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

gint64 rb_modified_us(const char *path) {
    struct stat status;
    return stat(path, &status) == 0
               ? status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000
               : 0;
}

static rb_tree *empty_tree(const char *root) {
    rb_tree *tree = g_new(rb_tree, 1);
    *tree = (rb_tree){
        .root = root,
        .began_us = g_get_real_time(),
        .by_name = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .reads = g_hash_table_new(NULL, NULL),
        .loads = g_hash_table_new(NULL, NULL),
        .outside_reads = g_ptr_array_new(),
    };
    return tree;
}

rb_tree *rb_tree_new(const char *root, GError **error) {
    const char *observer = rb_intern_taking(rb_tree_path(RB_OBSERVER));
    if (!rb_holds(observer, NULL)) {
        (void)rb_system_failure(error, "%s is missing; install rnnbench again", observer);
        return NULL;
    }
    return g_file_set_contents(rb_log_of_tree(root), "", 0, error) ? empty_tree(root) : NULL;
}

void rb_tree_free(rb_tree *tree) {
    g_hash_table_unref(tree->by_name);
    g_hash_table_unref(tree->reads);
    g_hash_table_unref(tree->loads);
    g_ptr_array_unref(tree->outside_reads);
    g_clear_pointer(&tree->originals, g_ptr_array_unref);
    g_clear_pointer(&tree->files, g_ptr_array_unref);
    g_clear_pointer(&tree->definitions, g_hash_table_unref);
    g_free(tree);
}

static const char *key_of(const char *path) {
    const char *name = rb_name_of(path);
    if (!rb_is_library(name) && !g_str_has_suffix(name, ".a"))
        return name;
    const char *end = rb_is_library(name) ? g_strrstr(name, ".so") : strrchr(name, '.');
    return rb_intern_printf("%.*s.so", (int)(end - name), name);
}

/* A build may fill a virtual environment in its folder with other projects' files. */
static bool is_the_project_s(const char *path) {
    return strstr(path, "/site-packages/") == NULL;
}

void rb_tree_begin_build(rb_tree *tree) {
    tree->originals = rb_files_in(tree->root, is_the_project_s);
    tree->copied_us = g_get_real_time();
}

static void set_files(rb_tree *tree, GPtrArray *files) {
    tree->files = files;
    for (guint i = 0; i < files->len; i++) {
        char *key = (char *)key_of(files->pdata[i]);
        if (!g_hash_table_contains(tree->by_name, key))
            g_hash_table_insert(tree->by_name, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(tree->by_name, key), files->pdata[i]);
    }
}

void rb_tree_end_build(rb_tree *tree) {
    tree->built_us = g_get_real_time();
    set_files(tree, rb_files_in(tree->root, is_the_project_s));
    rb_tree_update_reads(tree);
}

/* Whether the folder holds other projects' code, or none. */
static bool is_foreign_folder(const FTSENT *folder) {
    return folder->fts_name[0] == '.' || rb_is_vendored(rb_joined(folder->fts_name, "", "/")) ||
           g_str_equal(folder->fts_name, "site-packages") ||
           g_str_equal(folder->fts_name, "node_modules") ||
           rb_holds(folder->fts_path, "pyvenv.cfg") || rb_holds(folder->fts_path, "conda-meta");
}

rb_tree *rb_tree_of_checkout(const char *root) {
    GPtrArray *paths = g_ptr_array_new();
    FTS *walk = fts_open((char *[]){(char *)root, NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, by_name);
    for (FTSENT *entry; walk != NULL && (entry = fts_read(walk)) != NULL;) {
        if (entry->fts_info == FTS_D && entry->fts_level > 0 && is_foreign_folder(entry))
            fts_set(walk, entry, FTS_SKIP);
        else if (rb_is_code(entry->fts_name) || rb_is_source(entry->fts_name) ||
                 rb_is_template(entry->fts_name))
            g_ptr_array_add(paths, (char *)rb_intern(entry->fts_path));
    }
    if (walk != NULL)
        fts_close(walk);
    rb_tree *tree = empty_tree(root);
    set_files(tree, paths);
    return tree;
}

const GPtrArray *rb_tree_files_named(const rb_tree *tree, const char *path) {
    static const GPtrArray none;
    const GPtrArray *files = g_hash_table_lookup(tree->by_name, key_of(path));
    return files != NULL ? files : &none;
}

const char *rb_digest_as_loaded(rb_code *code, const char *path) {
    g_autoptr(GArray) files = rb_code_files(code, NULL);
    const char *real = rb_real_path(path);
    for (size_t i = files != NULL ? files->len : 0; i-- > 0;)
        if (rb_real_path(g_array_index(files, struct rb_loaded_file, i).path) == real)
            return g_array_index(files, struct rb_loaded_file, i).digest;
    return NULL;
}

bool rb_tree_has_used(const rb_tree *tree, const char *path) {
    return g_hash_table_contains(tree->reads, path) || g_hash_table_contains(tree->loads, path);
}

bool rb_build_names(const rb_tree *tree, const char *name) {
    for (guint i = 0; i < tree->originals->len; i++) {
        const char *path = tree->originals->pdata[i];
        g_autofree char *text = NULL;
        if (g_hash_table_contains(tree->reads, path) &&
            (!rb_is_source(path) || rb_is_include_file(name)) &&
            g_file_get_contents(path, &text, NULL, NULL) && strstr(text, name) != NULL)
            return true;
    }
    return false;
}

bool rb_differs_between(const char *path, const rb_tree *tree, const rb_tree *other) {
    const char *twin = rb_joined(other->root, "/", rb_path_under(tree->root, path));
    return rb_code_digest(path, tree->root) != rb_code_digest(twin, other->root);
}

static void add_read(rb_tree *tree, const char *path) {
    if (g_hash_table_contains(tree->reads, path))
        return;
    const bool is_outside = rb_path_under(tree->root, path) == NULL &&
                            !g_str_has_prefix(path, "/proc/") && !g_str_has_prefix(path, "/sys/") &&
                            g_file_test(path, G_FILE_TEST_IS_REGULAR);
    /* Other files, as a model's weights, may be large, and matter only if the tree has the name. */
    const bool may_matter =
        is_outside && (rb_is_compiled(path) || rb_is_own_program(path) || rb_is_source(path) ||
                       rb_is_module(path) || rb_tree_files_named(tree, path)->len > 0);
    const char *digest = may_matter ? rb_code_digest(path, NULL) : NULL;
    g_hash_table_insert(tree->reads, (char *)path, (char *)digest);
    if (digest != NULL)
        g_ptr_array_add(tree->outside_reads, (char *)path);
}

void rb_tree_update_reads(rb_tree *tree) {
    g_autoptr(GPtrArray) paths = rb_take_reads(rb_log_of_tree(tree->root), &tree->log_position);
    for (guint i = 0; i < paths->len; i++)
        add_read(tree, paths->pdata[i]);
}
