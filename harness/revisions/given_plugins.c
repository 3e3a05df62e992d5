/* Whether a plugin's file runs the code that came with it: the libraries on its run path or beside
 * it, the modules of its project, and its own functions. Nothing is known of how it was built. */
#include "revisions/given_plugins.h"

#include <dlfcn.h>
#include <fts.h>
#include <gnu/lib-names.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "host/elf_file.h"
#include "host/search_paths.h"
#include "revisions/resemblance.h"
#include "revisions/tree.h"

/* The folder that a module is imported from: the one above its outermost package. */
static const char *import_root(const char *path) {
    const char *packages = g_strrstr(path, "-packages/");
    if (packages != NULL)
        return rb_intern_printf("%.*s-packages", (int)(packages - path), path);
    const char *folder = rb_folder_of(path);
    while (rb_holds(folder, "__init__.py") && folder != rb_folder_of(folder))
        folder = rb_folder_of(folder);
    return folder;
}

/* NULL unless that code has loaded the file, by whatever name. Else its digest then. */
static const char *digest_as_loaded(rb_code *code, const char *path) {
    g_autoptr(GArray) files = rb_code_files(code, NULL);
    const char *real = rb_real_path(path);
    for (size_t i = rb_length(files); i-- > 0;)
        if (rb_real_path(g_array_index(files, struct rb_loaded_file, i).path) == real)
            return g_array_index(files, struct rb_loaded_file, i).digest;
    return NULL;
}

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
static const char *twin_of(const char *path, const char *plugin, const char *other_plugin) {
    const char *own = rb_folder_of(plugin), *other = rb_folder_of(other_plugin);
    while (own != other && g_str_equal(strrchr(own, '/'), strrchr(other, '/'))) {
        own = rb_folder_of(own);
        other = rb_folder_of(other);
    }
    const char *within = rb_path_under(other, path);
    return within != NULL && !rb_is_in_environment(path, other) ? rb_joined(own, "/", within)
                                                                : NULL;
}

/* The system's libraries and a conda environment's are no plugin's own. */
static bool is_shared_folder(const char *folder) {
    return rb_holds(folder, "libc.so.6") || rb_holds(folder, "../conda-meta");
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
            return is_shared_folder(run_path->pdata[i]) ? NULL
                                                        : rb_joined(run_path->pdata[i], "", name);
    return rb_joined(rb_folder_of(plugin), "", name);
}

/* A package's __init__.py stands for all its code, since a module that the loaded copy lacks, or a
 * library that it opens, may be what decides. That copy may also hold what its installer built. */
static bool differs_from(const char *own, const struct rb_loaded_file *file) {
    const char *package = rb_real_path(rb_folder_of(own));
    g_autoptr(GPtrArray) paths = g_str_has_suffix(own, "/__init__.py")
                                     ? rb_files_in(package, rb_is_code)
                                     : g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *relative = rb_path_under(package, paths->pdata[i]);
        if (!rb_is_beside_the_product(relative) &&
            rb_code_digest(paths->pdata[i], NULL) !=
                rb_code_digest(rb_joined(rb_folder_of(file->path), "/", relative), NULL))
            return true;
    }
    return rb_code_digest(own, NULL) != file->digest;
}

/* A file that came with a plugin that was given ready, and that the loaded one stands in for; or
 * NULL. */
static const char *passed_over_for(const struct rb_loaded_file *file,
                                   const struct rb_plugin *plugin, const GPtrArray *run_path) {
    const char *own = rb_real_path(plugin->path), *real = rb_real_path(file->path),
               *project = rb_project_of(plugin);
    const char *root =
        rb_is_module(file->path) ? import_root(file->path) : rb_folder_of(file->path);
    const char *name = file->path + strlen(root);
    const bool is_foreign_module =
        rb_is_module(file->path) &&
        (rb_path_under(project, real) == NULL || rb_is_in_environment(real, project));
    const char *const places[] = {
        plugin->other_path != NULL ? twin_of(real, own, rb_real_path(plugin->other_path)) : NULL,
        rb_is_library(name) ? own_library(name, own, run_path) : NULL,
        is_foreign_module ? rb_joined(rb_folder_of(own), "", name) : NULL,
        is_foreign_module ? rb_joined(project, "", name) : NULL,
        is_foreign_module ? rb_joined(project, "/src", name) : NULL,
        is_foreign_module ? rb_joined(project, "/python", name) : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i] != NULL && rb_holds(places[i], NULL) && !rb_holds(root, "os.py") &&
            differs_from(places[i], file) && digest_as_loaded(plugin->code, places[i]) == NULL)
            return places[i];
    return NULL;
}

/* What is known of a plugin's project, while its files are judged. */
struct surroundings {
    const char *project;
    const GPtrArray *run_path;
    GHashTable *installed; /* What pip has installed of it, and the folders searched. */
    rb_tree *tree;         /* NULL until it is needed. */
};

static rb_tree *tree_of(struct surroundings *around) {
    if (around->tree == NULL)
        around->tree = rb_tree_of_checkout(around->project);
    return around->tree;
}

/* A library that a search has found outside the project, or a file that pip installed from it. */
static bool may_be_installed_copy(const char *path, const struct surroundings *around) {
    if (rb_path_under(around->project, rb_real_path(path)) != NULL &&
        !rb_is_in_environment(path, around->project))
        return false;
    if (strstr(path, "-packages/") == NULL)
        return rb_is_library(path) && !rb_holds(rb_folder_of(path), "libc.so.6") &&
               g_str_has_prefix(rb_name_of(path), "lib") &&
               !g_ptr_array_find((GPtrArray *)around->run_path, rb_real_path(rb_folder_of(path)),
                                 NULL);
    if (g_hash_table_add(around->installed, (char *)import_root(path)))
        rb_add_installed_files(around->installed, import_root(path), around->project,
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

/* Another version of the loaded file, anywhere in the project, that was written after that one was
 * installed; or NULL. An older one may be a forgotten build. */
static const char *newer_version_of(const struct rb_loaded_file *file,
                                    const struct rb_plugin *plugin, struct surroundings *around) {
    if (!may_be_installed_copy(file->path, around))
        return NULL;
    const GPtrArray *namesakes = rb_tree_files_named(tree_of(around), file->path);
    for (guint i = 0; i < namesakes->len; i++) {
        const char *own = namesakes->pdata[i];
        if (rb_changed_us(own) > rb_changed_us(file->path) &&
            rb_code_digest(own, NULL) != file->digest && rb_are_versions(own, file->path) &&
            digest_as_loaded(plugin->code, own) == NULL &&
            !is_installed_too(own, around->installed))
            return own;
    }
    return NULL;
}

/* A copy or a clone writes a library and its sources in any order, but at about the same time. */
enum { SAME_TIME_US = G_USEC_PER_SEC / 2 };

/* Whether that library is meant to be of the project's sources as they are now. One of two plugins
 * may be a baseline, with an old library on its run path. A Python plugin's own libraries count
 * too, since its modules are always as last saved. */
static bool should_be_current(const char *path, const struct rb_plugin *plugin,
                              struct surroundings *around) {
    if (!rb_is_library(path) || rb_is_of_the_system(path) || path == rb_real_path(plugin->path))
        return false;
    if (strstr(path, "-packages/") != NULL)
        return may_be_installed_copy(path, around);
    if (rb_path_under(around->project, path) == NULL)
        return strstr(path, "/lib-dynload/") == NULL && !is_shared_folder(rb_folder_of(path)) &&
               (plugin->other_path == NULL ||
                !g_ptr_array_find((GPtrArray *)around->run_path, rb_folder_of(path), NULL));
    return rb_is_module(plugin->path) && !rb_is_in_environment(path, around->project);
}

static bool has_build_since(const char *library, const char *source, const rb_tree *tree) {
    const GPtrArray *namesakes = rb_tree_files_named(tree, library);
    for (guint i = 0; i < namesakes->len; i++)
        if (rb_modified_us(namesakes->pdata[i]) > rb_modified_us(source))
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

/* A source of the loaded library that was edited after it was made; or NULL. A cache that reads
 * the source has taken the edit into account, whatever the dates. */
static const char *newer_source_of(const struct rb_loaded_file *file,
                                   const struct rb_plugin *plugin, struct surroundings *around) {
    const char *library = rb_real_path(file->path);
    if (file->generated || !should_be_current(library, plugin, around))
        return NULL;
    g_autoptr(GPtrArray) sources = possible_sources_of(library, tree_of(around));
    for (guint i = 0; i < sources->len; i++) {
        const char *source = sources->pdata[i];
        if (rb_modified_us(source) > rb_changed_us(library) + SAME_TIME_US &&
            !rb_code_has_read(plugin->code, source) &&
            !(rb_path_under(around->project, library) != NULL &&
              has_build_since(library, source, around->tree)))
            return source;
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

bool rb_require_neighbours(const struct rb_plugin *plugin, const GArray *files, GError **error) {
    if (has_own_search_path(plugin))
        return true;
    g_autoptr(GPtrArray) run_path = run_path_of(plugin);
    g_autoptr(GHashTable) installed = g_hash_table_new(NULL, NULL);
    struct surroundings around = {rb_project_of(plugin), run_path, installed, NULL};
    /* A shipped plugin is meant to run whichever library is installed. */
    const bool has_project = rb_is_plugin_file(plugin->source) && is_project(around.project);
    const struct rb_loaded_file *file = NULL;
    const char *own = NULL, *source = NULL;
    for (guint i = 0; own == NULL && source == NULL && i < files->len; i++) {
        file = &g_array_index(files, struct rb_loaded_file, i);
        own = passed_over_for(file, plugin, run_path);
        if (own == NULL && has_project)
            own = newer_version_of(file, plugin, &around);
        if (own == NULL && has_project)
            source = newer_source_of(file, plugin, &around);
    }
    g_clear_pointer(&around.tree, rb_tree_free);
    const char *label = rb_printable(plugin->label);
    if (source != NULL)
        return rb_no_verdict(error,
                             "%s loads %s, which is older than its source %s; make it again, "
                             "touch it if it is current, or choose it with "
                             "--env %s:LD_LIBRARY_PATH=FOLDER",
                             label, rb_printable(file->path), rb_printable(source), label);
    return own == NULL || rb_no_verdict(error,
                                        "%s loads %s in place of its own %s; install that one, or "
                                        "choose with --env %s:%s=FOLDER",
                                        label, rb_printable(file->path), rb_printable(own), label,
                                        rb_is_module(own) ? "PYTHONPATH" : "LD_LIBRARY_PATH");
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
        if (is_after_libc && real != own && !is_shared_folder(folder) &&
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
        if (digest_as_loaded(baseline->code, library) != NULL &&
            (rb_modified_us(library) > rb_modified_us(saved) ||
             (is_saved_build && rb_path_under(rb_project_of(candidate), library) != NULL &&
              !rb_is_vendored(rb_path_under(rb_project_of(candidate), library)))))
            return rb_no_verdict(
                error,
                "both sides load %s, which may have been rebuilt since %s was made; keep the "
                "baseline's "
                "library too, and choose it with --env %s:LD_LIBRARY_PATH=FOLDER. If they are "
                "meant to share it, name its folder there",
                rb_printable(library), rb_printable(baseline->path), rb_printable(baseline->label));
    }
    return true;
}
