/* Whether a plugin's file runs the code that came with it: the libraries on its run path or beside
 * it, the modules of its project, and its own functions. Nothing is known of how it was built. */
#include "revisions/given_plugins.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "host/elf_file.h"
#include "host/search_paths.h"
#include "revisions/outdated.h"

static bool is_project(const char *folder) {
    return rb_holds(folder, ".git") || rb_holds(folder, "pyproject.toml") ||
           rb_holds(folder, "setup.py");
}

const char *rb_project_of(const struct rb_plugin *plugin) {
    if (plugin->origin.tree != NULL)
        return plugin->origin.tree;
    const char *own = rb_folder_of(rb_real_path(plugin->path));
    for (const char *folder = own; folder != rb_folder_of(folder); folder = rb_folder_of(folder))
        if (is_project(folder))
            return folder;
    /* Commands are mostly given at the top of a project. */
    const char *here = rb_real_path(".");
    const bool is_here =
        rb_is_plugin_file(plugin->source) && here != rb_real_path(g_get_home_dir()) &&
        (rb_folder_of(own) == here || (rb_is_module(plugin->path) && is_project(here)));
    return is_here ? here : own;
}

/* Of a/bench/p.py and b/bench/p.py, a path under b has its twin under a. Else NULL. */
static const char *twin_of(const char *path, const struct rb_plugin *plugin) {
    if (plugin->other_path == NULL)
        return NULL;
    const char *own = rb_folder_of(rb_real_path(plugin->path)),
               *other = rb_folder_of(rb_real_path(plugin->other_path));
    while (own != other && g_str_equal(strrchr(own, '/'), strrchr(other, '/'))) {
        own = rb_folder_of(own);
        other = rb_folder_of(other);
    }
    const char *within = rb_path_under(other, path);
    return within != NULL && !rb_is_in_environment(path, other) ? rb_joined(own, "/", within)
                                                                : NULL;
}

static void add_run_path(GPtrArray *folders, const char *library) {
    g_autoptr(GPtrArray) run_path = rb_elf_run_path(library);
    for (guint i = 0; i < run_path->len; i++)
        g_ptr_array_add(folders, (char *)rb_real_path(run_path->pdata[i]));
}

/* The plugin's run path, and then those of the libraries that it has loaded from there. */
static GPtrArray *run_path_of(const struct rb_plugin *plugin) {
    GPtrArray *folders = g_ptr_array_new();
    add_run_path(folders, plugin->path);
    g_autoptr(GArray) files = rb_code_files(plugin->code, NULL);
    for (size_t i = 0; folders->len > 0 && i < rb_length(files); i++) {
        const char *path = g_array_index(files, struct rb_loaded_file, i).path;
        if (g_ptr_array_find(folders, rb_real_path(rb_folder_of(path)), NULL))
            add_run_path(folders, path);
    }
    return folders;
}

/* Where the plugin's own library of that "/NAME" would be: on its run path, or else beside it. */
static const char *own_library(const char *name, const char *plugin, const GPtrArray *run_path) {
    for (guint i = 0; i < run_path->len; i++)
        if (rb_holds(run_path->pdata[i], name))
            return rb_is_shared_folder(run_path->pdata[i])
                       ? NULL
                       : rb_joined(run_path->pdata[i], "", name);
    return rb_joined(rb_folder_of(plugin), "", name);
}

/* Whether the loaded copy of a package fails to match that file of it. A copy may lack data, and
 * may hold what its installer has built. */
static bool is_unmatched(const char *path, const char *package, const char *copy) {
    const char *relative = rb_path_under(package, path), *copied = rb_joined(copy, "/", relative);
    return !rb_is_beside_the_product(relative) && !rb_is_version_stamp(path) &&
           (rb_is_code(path) || rb_holds(copied, NULL)) &&
           rb_code_digest(path, NULL) != rb_code_digest(copied, NULL);
}

static bool is_no_bytecode(const char *path) {
    return !g_str_has_suffix(path, ".pyc");
}

/* `own` if the loaded file differs from it, or NULL. A package's __init__.py stands for all its
 * files, since a module that the loaded copy lacks, or a kernel's text, may be what decides. */
static const char *difference_of(const char *own, const struct rb_loaded_file *file) {
    const char *package = rb_real_path(rb_folder_of(own));
    g_autoptr(GPtrArray) paths = g_str_has_suffix(own, "/__init__.py")
                                     ? rb_files_in(package, is_no_bytecode)
                                     : g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        if (is_unmatched(paths->pdata[i], package, rb_folder_of(file->path)))
            return paths->pdata[i];
    return !rb_is_version_stamp(own) && rb_code_digest(own, NULL) != file->digest ? own : NULL;
}

/* A file that came with a plugin that was given ready, and that the loaded one stands in for; or
 * NULL. */
static const char *passed_over_for(const struct rb_loaded_file *file,
                                   const struct rb_plugin *plugin, const GPtrArray *run_path) {
    const char *own = rb_real_path(plugin->path), *real = rb_real_path(file->path),
               *project = rb_project_of(plugin);
    const char *root =
        rb_is_module(file->path) ? rb_import_root(file->path) : rb_folder_of(file->path);
    const char *name = file->path + strlen(root);
    const bool is_foreign_module =
        rb_is_module(file->path) &&
        (rb_path_under(project, real) == NULL || rb_is_in_environment(real, project));
    const char *const places[] = {twin_of(real, plugin),
                                  rb_is_library(name) ? own_library(name, own, run_path) : NULL,
                                  is_foreign_module ? rb_joined(rb_folder_of(own), "", name) : NULL,
                                  is_foreign_module ? rb_joined(project, "", name) : NULL,
                                  is_foreign_module ? rb_joined(project, "/src", name) : NULL,
                                  is_foreign_module ? rb_joined(project, "/python", name) : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *different =
            places[i] != NULL && rb_holds(places[i], NULL) && !rb_holds(root, "os.py")
                ? difference_of(places[i], file)
                : NULL;
        if (different != NULL && rb_digest_as_loaded(plugin->code, places[i]) == NULL)
            return different;
    }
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

/* One of two plugins may be a baseline that is meant to load old code, but not the other's. */
static bool may_be_a_baseline_s(const char *path, const struct rb_plugin *plugin) {
    const char *real = rb_real_path(path), *twin = twin_of(real, plugin);
    return plugin->other_path != NULL && (twin == NULL || twin == real || !rb_holds(twin, NULL));
}

bool rb_require_neighbours(const struct rb_plugin *plugin, const GArray *files, GError **error) {
    if (has_own_search_path(plugin))
        return true;
    g_autoptr(GPtrArray) run_path = run_path_of(plugin);
    g_autoptr(GHashTable) installed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) trees =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)rb_tree_free);
    const struct rb_surroundings around = {rb_project_of(plugin), run_path, installed, trees};
    /* A shipped plugin is meant to run whichever library is installed. */
    const bool has_project = rb_is_plugin_file(plugin->source) && is_project(around.project);
    const struct rb_loaded_file *file = NULL;
    const char *own = NULL, *source = NULL;
    for (guint i = 0; own == NULL && source == NULL && i < files->len; i++) {
        file = &g_array_index(files, struct rb_loaded_file, i);
        own = passed_over_for(file, plugin, run_path);
        if (own == NULL && has_project)
            own = rb_newer_version_of(file, plugin, &around);
        if (own == NULL && has_project)
            source =
                rb_newer_source_of(file, plugin, may_be_a_baseline_s(file->path, plugin), &around);
    }
    const char *label = rb_printable(plugin->label);
    if (source != NULL)
        return rb_no_verdict(error,
                             "%s loads %s, which is older than its source %s; make it again, "
                             "touch it if it is current, or choose it with "
                             "--env %s:LD_LIBRARY_PATH=FOLDER",
                             label, rb_printable(file->path), rb_printable(source), label);
    if (own == NULL)
        return true;
    const char *stand_in = rb_name_of(own) != rb_name_of(file->path) && rb_is_module(file->path)
                               ? rb_joined("the package", " ", rb_folder_of(file->path))
                               : file->path;
    return rb_no_verdict(error,
                         "%s loads %s in place of its own %s; install that one, "
                         "remove it if it is old, or choose with --env %s:%s=FOLDER",
                         label, rb_printable(stand_in), rb_printable(own), label,
                         rb_is_module(file->path) ? "PYTHONPATH" : "LD_LIBRARY_PATH");
}

/* The plugin, and the libraries that it has loaded from its project or from its run path. Those
 * that come before libc were preloaded, and nothing shadows them. */
static GPtrArray *own_libraries(const struct rb_plugin *plugin) {
    const char *own = rb_real_path(plugin->path);
    const char *project = rb_project_of(plugin);
    g_autoptr(GPtrArray) run_path = run_path_of(plugin);
    g_autoptr(GArray) files = rb_code_files(plugin->code, NULL);
    GPtrArray *libraries = g_ptr_array_new();
    g_ptr_array_add(libraries, (char *)own);
    bool is_after_libc = false;
    for (size_t i = 0; i < rb_length(files); i++) {
        const char *path = g_array_index(files, struct rb_loaded_file, i).path;
        const char *real = rb_real_path(path), *folder = rb_real_path(rb_folder_of(path));
        if (is_after_libc && real != own && !rb_is_shared_folder(folder) &&
            !rb_is_in_environment(real, project) &&
            (rb_path_under(project, real) != NULL || g_ptr_array_find(run_path, folder, NULL)))
            g_ptr_array_add(libraries, (char *)real);
        is_after_libc |= g_str_has_suffix(path, "/libc.so.6");
    }
    return libraries;
}

/* The worker stands in for these on purpose, to count memory and to place threads. */
#define STAND_INS                                                                                  \
    "^((m|c|re|p?v|aligned_)alloc|free|(posix_)?memalign|malloc_usable_size|m(re|un)?map(64)?|"    \
    "pthread_create|pthread_getaffinity_np|sched_getaffinity|dlclose)$"

/* This process has the same libc and libm as its workers, so it asks its own. */
static bool is_shadowed(const char *name) {
    void *libm = dlopen(LIBM_SO, RTLD_LAZY);
    if (libm == NULL)
        return false;
    /* The search goes on in libc, which libm needs. */
    const bool is_defined = dlsym(libm, name) != NULL;
    dlclose(libm);
    return is_defined && !g_regex_match_simple(STAND_INS, name, G_REGEX_RAW, 0);
}

static bool is_called(const char *name, const GPtrArray *libraries) {
    for (guint i = 0; i < libraries->len; i++) {
        g_autoptr(GHashTable) references = rb_elf_references(libraries->pdata[i]);
        if (g_hash_table_contains(references, name))
            return true;
    }
    return false;
}

bool rb_require_own_functions(const struct rb_plugin *plugin, GError **error) {
    /* In Python, libm comes first for the plugin's users too. */
    if (rb_is_module(plugin->path))
        return true;
    g_autoptr(GPtrArray) libraries = own_libraries(plugin);
    for (guint i = 0; i < libraries->len; i++) {
        g_autoptr(GHashTable) exports = rb_elf_exports(libraries->pdata[i]);
        g_autoptr(GList) names = g_hash_table_get_keys(exports);
        for (const GList *name = names; name != NULL; name = name->next)
            if (is_shadowed(name->data) && is_called(name->data, libraries))
                return rb_no_verdict(error,
                                     "%s would call the C library's %s in place of the one in %s; "
                                     "rename it, make it static, or link it into its caller with "
                                     "-Wl,-Bsymbolic",
                                     rb_printable(plugin->label), rb_printable(name->data),
                                     rb_printable(libraries->pdata[i]));
    }
    return true;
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

bool rb_require_baseline_s_libraries(const struct rb_plugin *baseline,
                                     const struct rb_plugin *candidate, GError **error) {
    const char *saved = rb_real_path(baseline->path);
    if (saved == rb_real_path(candidate->path) || rb_is_module(saved) ||
        has_own_search_path(baseline))
        return true;
    /* A shipped plugin is meant to run whichever library is installed. */
    if (!rb_is_plugin_file(baseline->source))
        return true;
    g_autoptr(GPtrArray) libraries = own_libraries(candidate);
    /* A copy that was fetched after the build has a later date, and yet is the older. */
    const bool is_saved_build =
        rb_code_digest(saved, NULL) == rb_code_digest(candidate->path, NULL) ||
        rb_name_of(saved) == rb_name_of(candidate->path);
    /* The first is the candidate itself. */
    for (guint i = 1; i < libraries->len; i++) {
        const char *library = libraries->pdata[i];
        if (rb_digest_as_loaded(baseline->code, library) != NULL &&
            (rb_modified_us(library) > rb_modified_us(saved) ||
             (is_saved_build && rb_path_under(rb_project_of(candidate), library) != NULL &&
              !rb_is_vendored(rb_path_under(rb_project_of(candidate), library)))))
            return rb_no_verdict(
                error,
                "both sides load %s, which may have been rebuilt since %s was made; keep the "
                "baseline's library too, and choose it with --env %s:LD_LIBRARY_PATH=FOLDER. If "
                "they are meant to share it, name its folder there",
                rb_printable(library), rb_printable(baseline->path), rb_printable(baseline->label));
    }
    return true;
}
