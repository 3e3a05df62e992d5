/* Sets what a plugin has loaded against what its tree, or its folder, holds. */
#include "revisions/same_code.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "host/code.h"
#include "host/search_paths.h"
#include "revisions/elf_file.h"
#include "revisions/library_sources.h"
#include "revisions/shadowed_functions.h"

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

static bool is_code(const char *path) {
    return is_module(path) || is_library(path);
}

/* The paths of its files of that kind, or of all, in order. */
static GPtrArray *files_in(const char *tree, bool (*is_wanted)(const char *name)) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    FTS *walk = fts_open((char *[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    if (walk == NULL)
        return paths;
    for (const FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
            (is_wanted == NULL || is_wanted(entry->fts_name)))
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

/* The __init__.py of the installed package that the file is part of, or NULL. */
static const char *installed_package_of(const char *path) {
    const char *packages = g_strrstr(path, "-packages/");
    const char *end = packages != NULL ? strchr(packages + strlen("-packages/"), '/') : NULL;
    return end != NULL ? rb_intern_printf("%.*s/__init__.py", (int)(end - path), path) : NULL;
}

/* "/libk" of "lib/libk.so.2" */
static const char *without_version(const char *library) {
    const char *name = strrchr(library, '/');
    return rb_intern_printf("%.*s", (int)(g_strrstr(name, ".so") - name), name);
}

/* Whether the tree's file is a version of the loaded one, going by their names. */
static bool is_namesake(const char *own, const char *loaded, const char *tree) {
    /* Many packages have an extension module called _C or _core. */
    if (is_library(own) && is_library(loaded))
        return without_version(own) == without_version(loaded) &&
               (installed_package_of(loaded) == NULL ||
                g_str_has_prefix(without_version(own), "/lib") ||
                g_str_equal(strrchr(folder_of(own), '/'), strrchr(folder_of(loaded), '/')));
    if (strcmp(strrchr(own, '/'), strrchr(loaded, '/')) != 0)
        return false;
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

/* Whether the files that describe the project give it the name of that "NAME-VERSION". */
static bool is_named_by(const char *tree, const char *distribution) {
    static const char *const descriptions[] = {"pyproject.toml", "setup.py", "setup.cfg"};
    g_autofree char *name = g_strndup(distribution, strcspn(distribution, "-"));
    g_autofree char *any_spelling = g_regex_escape_string(g_strdelimit(name, "_", '.'), -1);
    g_auto(GStrv) parts = g_strsplit(any_spelling, "\\.", -1);
    g_autofree char *pattern = g_strjoinv("[-_.]", parts);
    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        g_autofree char *text = content_of(tree, descriptions[i]);
        if (g_regex_match_simple(
                rb_intern_printf("(^|[(,])\\s*name *= *[\"']?%s(?![\\w.-])", pattern), text,
                G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0))
            return true;
    }
    return false;
}

/* Adds the paths of the code that a distribution has in `packages`, if it is the project: by its
 * name, or since pip installed it from the checkout. The modules of an editable one only point
 * there. */
static void add_installed_files(GHashTable *paths, const char *packages, const char *distribution,
                                const struct rb_origin *origin) {
    g_autofree char *folder = g_strdup_printf("%s/%s.dist-info", packages, distribution);
    g_autofree char *source = content_of(folder, "direct_url.json");
    g_autofree char *address = g_filename_to_uri(origin->checkout, NULL, NULL);
    if (strstr(source, rb_joined(address, "", "\"")) == NULL &&
        strstr(source, rb_joined(address, "", "/")) == NULL &&
        !is_named_by(origin->tree, distribution))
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
    GPtrArray *in_tree, *in_other_tree; /* Libraries and modules. */
    GPtrArray *all_in_tree;
    GHashTable *installed; /* By pip, of the project; and the folders that were searched. */
};

static bool was_installed_from(const struct rb_origin *origin, const char *path,
                               GHashTable *installed) {
    if (strstr(path, "-packages/") == NULL)
        return false;
    const char *packages = import_root(path);
    if (g_hash_table_add(installed, (char *)packages)) {
        g_auto(GStrv) names = rb_stems_in(packages, (const char *[]){".dist-info", NULL}, NULL);
        for (char **name = names; *name != NULL; name++)
            add_installed_files(installed, packages, *name, origin);
    }
    return g_hash_table_contains(installed, path);
}

/* Modules that define nothing are often alike. */
static bool is_copy_of(const char *path, const struct rb_loaded_file *file, const char *tree) {
    if (strcmp(strrchr(path, '/'), strrchr(file->path, '/')) != 0)
        return false;
    g_autofree char *content = is_module(path) ? content_of(path, NULL) : NULL;
    return (content == NULL || strstr(content, "def ") != NULL) &&
           !rb_is_in_environment(path, tree) && rb_code_digest(path, tree) == file->digest;
}

static const char *digest_of_folder(const char *path, bool (*is_wanted)(const char *name)) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GPtrArray) modules = files_in(path, is_wanted);
    for (guint i = 0; i < modules->len; i++) {
        const char *module = modules->pdata[i];
        g_checksum_update(
            digest,
            (const guchar *)rb_joined(module + strlen(path), " ", rb_code_digest(module, NULL)),
            -1);
    }
    return rb_intern(g_checksum_get_string(digest));
}

/* Whether the other tree has that module's package too, with other modules. One installed copy
 * cannot stand for both, even if it differs only in a module that it lacks. */
static bool is_of_changed_package(const char *path, const struct rb_origin *origin) {
    const char *package = path;
    while (rb_path_under(origin->tree, folder_of(package)) != NULL &&
           holds(folder_of(package), "__init__.py"))
        package = folder_of(package);
    const char *other = rb_joined(origin->other_tree, "/", rb_path_under(origin->tree, package));
    return is_module(path) && holds(other, NULL) &&
           digest_of_folder(package, is_module) != digest_of_folder(other, is_module);
}

/* Whether it is part of an installed copy of the project, and not what the tree has. It is known
 * for one by its name, by pip's records, or by its content. */
static bool is_from_installed_copy(const struct rb_loaded_file *file,
                                   const struct rb_plugin *plugin, struct project_files own) {
    const struct rb_origin *origin = &plugin->origin;
    const char *package = installed_package_of(file->path);
    const bool is_listed = was_installed_from(origin, file->path, own.installed);
    const char *plugin_file = real_path(plugin->path);
    bool is_of_project = is_listed, is_in_tree = false;
    for (guint i = 0; i < own.in_tree->len; i++) {
        const char *path = own.in_tree->pdata[i];
        if (g_str_equal(path, plugin_file))
            continue;
        const bool is_copy = is_copy_of(path, file, origin->tree);
        if (is_copy && is_of_changed_package(path, origin))
            return true;
        const bool same_name = is_listed ? g_str_equal(strrchr(path, '/'), strrchr(file->path, '/'))
                                         : is_namesake(path, file->path, origin->tree);
        is_in_tree |= is_copy || (same_name && rb_code_digest(path, origin->tree) == file->digest);
        is_of_project |= same_name || (package != NULL && is_namesake(path, package, origin->tree));
    }
    for (guint i = 0; !is_of_project && i < own.in_other_tree->len; i++)
        is_of_project = is_copy_of(own.in_other_tree->pdata[i], file, origin->other_tree);
    return is_of_project && !is_in_tree;
}

/* NULL unless that code has loaded the file, by whatever name. Else its digest then. */
static const char *digest_as_loaded(rb_code *code, const char *path) {
    g_autoptr(GArray) files = rb_code_files(code, NULL);
    const char *real = real_path(path);
    for (size_t i = rb_length(files); i-- > 0;)
        if (real_path(g_array_index(files, struct rb_loaded_file, i).path) == real)
            return g_array_index(files, struct rb_loaded_file, i).digest;
    return NULL;
}

/* Why both sides must not load that one file, and what to do about it; or NULL. */
static const char *objection_to_sharing(const struct rb_loaded_file *file,
                                        const struct rb_origin *origin, struct project_files own) {
    if (origin->other_tree == origin->tree)
        return NULL;
    /* As when both builds install to one place, where the later overwrites the earlier. */
    if (!file->generated && file->written_us >= origin->builds_began_us &&
        digest_as_loaded(origin->other_code, file->path) != NULL)
        return "as the other side does, and a build has written it; --build must write only within "
               "its own folder";
    const char *source =
        is_module(file->path)
            ? NULL
            : rb_changed_source_of(file->path, own.all_in_tree, origin->tree, origin->other_tree);
    if (source == NULL || digest_as_loaded(origin->other_code, file->path) != file->digest)
        return NULL;
    return rb_intern_printf(
        "as the other side does, but it is compiled from %s, in which they differ; "
        "have --build make it or, if the plugin compiles it, give each side a cache of its own "
        "with --env",
        rb_printable(source));
}

/* Why the file is not the plugin's own, and what to do about it; or NULL. */
static const char *objection_to(const struct rb_loaded_file *file, const struct rb_plugin *plugin,
                                struct project_files own) {
    const struct rb_origin *origin = &plugin->origin;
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
    if (within != NULL && !file->generated && !rb_is_in_environment(real, origin->checkout))
        return "from your checkout, not from its own revision; have --build make it, and find it "
               "from the plugin's folder ($ORIGIN) or by LD_LIBRARY_PATH. A library that no "
               "revision builds belongs outside the checkout";
    if (is_from_installed_copy(file, plugin, own))
        return "in place of its own revision's; uninstall it, or have LD_LIBRARY_PATH, PYTHONPATH "
               "or an editable install point into your checkout";
    return objection_to_sharing(file, origin, own);
}

/* The folder of the project that a plugin lies in, or else the plugin's own. */
static const char *project_of(const char *plugin) {
    for (const char *folder = folder_of(plugin); folder != folder_of(folder);
         folder = folder_of(folder))
        if (holds(folder, ".git") || holds(folder, "pyproject.toml") || holds(folder, "setup.py"))
            return folder;
    return folder_of(plugin);
}

/* Of a/bench/p.py and b/bench/p.py, a path under b has its twin under a. Else NULL. */
static const char *twin_of(const char *path, const char *plugin, const char *other_plugin) {
    const char *own = folder_of(plugin), *other = folder_of(other_plugin);
    while (own != other && g_str_equal(strrchr(own, '/'), strrchr(other, '/'))) {
        own = folder_of(own);
        other = folder_of(other);
    }
    const char *within = rb_path_under(other, path);
    return within != NULL && !rb_is_in_environment(path, other) ? rb_joined(own, "/", within)
                                                                : NULL;
}

/* The system's libraries and a conda environment's are no plugin's own. */
static bool is_shared_folder(const char *folder) {
    return holds(folder, "libc.so.6") || holds(folder, "../conda-meta");
}

static void add_run_path(GPtrArray *folders, const char *library) {
    g_autoptr(GPtrArray) run_path = rb_elf_run_path(library);
    for (guint i = 0; i < run_path->len; i++)
        g_ptr_array_add(folders, (char *)real_path(run_path->pdata[i]));
}

/* The plugin's run path, and then those of the libraries that it has loaded from there. */
static GPtrArray *run_path_of(const struct rb_plugin *plugin) {
    GPtrArray *folders = g_ptr_array_new();
    add_run_path(folders, plugin->path);
    g_autoptr(GArray) files = rb_code_files(plugin->code, NULL);
    for (size_t i = 0; folders->len > 0 && i < rb_length(files); i++) {
        const char *path = g_array_index(files, struct rb_loaded_file, i).path;
        if (g_ptr_array_find(folders, real_path(folder_of(path)), NULL))
            add_run_path(folders, path);
    }
    return folders;
}

/* Where the plugin's own library of that "/NAME" would be: on its run path, or else beside it. */
static const char *own_library(const char *name, const char *plugin, const GPtrArray *run_path) {
    for (guint i = 0; i < run_path->len; i++)
        if (holds(run_path->pdata[i], name))
            return is_shared_folder(run_path->pdata[i]) ? NULL
                                                        : rb_joined(run_path->pdata[i], "", name);
    return rb_joined(folder_of(plugin), "", name);
}

/* A package's __init__.py stands for all its code, since a module that one copy lacks, or a library
 * that it opens, may be what decides. */
static bool differs_from(const char *own, const struct rb_loaded_file *file) {
    return rb_code_digest(own, NULL) != file->digest ||
           (g_str_has_suffix(own, "/__init__.py") &&
            digest_of_folder(real_path(folder_of(own)), is_code) !=
                digest_of_folder(real_path(folder_of(file->path)), is_code));
}

/* A file that came with a plugin that was given ready, and that the loaded one stands in for; or
 * NULL. */
static const char *passed_over_for(const struct rb_loaded_file *file,
                                   const struct rb_plugin *plugin, const GPtrArray *run_path) {
    const char *own = real_path(plugin->path), *real = real_path(file->path),
               *project = project_of(own);
    const char *root = is_module(file->path) ? import_root(file->path) : folder_of(file->path);
    const char *name = file->path + strlen(root);
    const bool is_foreign_module = is_module(file->path) && (rb_path_under(project, real) == NULL ||
                                                             rb_is_in_environment(real, project));
    const char *const places[] = {
        plugin->other_path != NULL ? twin_of(real, own, real_path(plugin->other_path)) : NULL,
        is_library(name) ? own_library(name, own, run_path) : NULL,
        is_foreign_module ? rb_joined(folder_of(own), "", name) : NULL,
        is_foreign_module ? rb_joined(project, "", name) : NULL,
        is_foreign_module ? rb_joined(project, "/src", name) : NULL,
        is_foreign_module ? rb_joined(project, "/python", name) : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i] != NULL && holds(places[i], NULL) && !holds(root, "os.py") &&
            differs_from(places[i], file) && digest_as_loaded(plugin->code, places[i]) == NULL)
            return places[i];
    return NULL;
}

/* With --env the user has said where this plugin's code is to come from. */
static bool has_own_search_path(const struct rb_plugin *plugin) {
    for (guint i = 0; i < plugin->env->len; i++)
        if (g_regex_match_simple("^(LD_LIBRARY_PATH|LD_PRELOAD|PYTHONPATH|RNNBENCH_PYTHON)=",
                                 plugin->env->pdata[i], G_REGEX_RAW, 0))
            return true;
    return false;
}

static bool require_neighbours(const struct rb_plugin *plugin, const GArray *files,
                               GError **error) {
    g_autoptr(GPtrArray) run_path = run_path_of(plugin);
    for (guint i = 0; i < files->len; i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        const char *own = passed_over_for(file, plugin, run_path);
        if (own != NULL)
            return rb_no_verdict(
                error, "%s loads %s in place of its own %s; choose with --env %s:%s=FOLDER",
                rb_printable(plugin->label), rb_printable(file->path), rb_printable(own),
                rb_printable(plugin->label), is_module(own) ? "PYTHONPATH" : "LD_LIBRARY_PATH");
    }
    return true;
}

/* The plugin, and the libraries that it has loaded from its project or from its run path. Those
 * that come before libc were preloaded, and nothing shadows them. */
static GPtrArray *own_libraries(const struct rb_plugin *plugin) {
    const char *own = real_path(plugin->path);
    const char *project = plugin->origin.tree != NULL ? plugin->origin.tree : project_of(own);
    g_autoptr(GPtrArray) run_path = run_path_of(plugin);
    g_autoptr(GArray) files = rb_code_files(plugin->code, NULL);
    GPtrArray *libraries = g_ptr_array_new();
    g_ptr_array_add(libraries, (char *)own);
    bool is_after_libc = false;
    for (size_t i = 0; i < rb_length(files); i++) {
        const char *path = g_array_index(files, struct rb_loaded_file, i).path;
        const char *real = real_path(path), *folder = real_path(folder_of(path));
        if (is_after_libc && real != own && !is_shared_folder(folder) &&
            !rb_is_in_environment(real, project) &&
            (rb_path_under(project, real) != NULL || g_ptr_array_find(run_path, folder, NULL)))
            g_ptr_array_add(libraries, (char *)real);
        is_after_libc |= g_str_has_suffix(path, "/libc.so.6");
    }
    return libraries;
}

bool rb_require_own_code(const struct rb_plugin *plugin, const GArray *files, GError **error) {
    if (files->len == 0)
        return true;
    /* In Python, libm comes first for the plugin's users too. */
    g_autoptr(GPtrArray) libraries =
        is_module(plugin->path) ? g_ptr_array_new() : own_libraries(plugin);
    if (!rb_require_own_functions(plugin->label, libraries, error))
        return false;
    if (plugin->origin.tree == NULL)
        return has_own_search_path(plugin) || require_neighbours(plugin, files, error);
    g_autoptr(GPtrArray) in_tree = files_in(plugin->origin.tree, is_code);
    g_autoptr(GPtrArray) in_other_tree = files_in(plugin->origin.other_tree, is_code);
    g_autoptr(GPtrArray) all_in_tree = files_in(plugin->origin.tree, NULL);
    g_autoptr(GHashTable) installed = g_hash_table_new(NULL, NULL);
    const struct project_files own = {in_tree, in_other_tree, all_in_tree, installed};
    for (guint i = 0; i < files->len; i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        const char *objection = objection_to(file, plugin, own);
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
    g_autoptr(GPtrArray) paths =
        is_module(plugin->path) ? files_in(tree, is_code) : g_ptr_array_new();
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

static const char *digest_of_start(const struct rb_plugin *plugin) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GArray) files = rb_code_files(plugin->code, NULL);
    for (size_t i = 0; i < rb_length(files); i++)
        g_checksum_update(
            digest, (const guchar *)g_array_index(files, struct rb_loaded_file, i).digest, -1);
    for (guint i = 0; i < plugin->env->len; i++)
        g_checksum_update(digest, plugin->env->pdata[i], -1);
    g_checksum_update(digest, (const guchar *)rb_printable(plugin->code_path), -1);
    return rb_intern(g_checksum_get_string(digest));
}

bool rb_are_copies(const struct rb_plugin *a, const struct rb_plugin *b) {
    return a->path != b->path && a->math == b->math && !a->crashes_on_load && !b->crashes_on_load &&
           digest_of_start(a) == digest_of_start(b);
}
