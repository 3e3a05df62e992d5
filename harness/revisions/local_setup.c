/* Finds out from a first build what a copy needs of the user's set-up, and gives it to later ones.
 */
#include "revisions/local_setup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "host/code.h"
#include "host/search_paths.h"
#include "revisions/git.h"
#include "revisions/resemblance.h"
#include "revisions/working_tree.h"

#define SETTINGS_FILE "(^|/)Make(file)?\\.[^/]+$|\\.(mk|mak|cmake|config|local)$"

static bool add_new(GPtrArray *paths, const char *path) {
    const bool is_new = !g_ptr_array_find(paths, path, NULL);
    if (is_new)
        g_ptr_array_add(paths, (char *)path);
    return is_new;
}

/* An ignored header is a product of the working tree's build if the copy makes one of its name. */
static bool may_hold_settings(const char *path, const rb_tree *tree) {
    if (rb_is_include_file(path))
        return rb_tree_files_named(tree, path)->len == 0;
    return g_regex_match_simple(SETTINGS_FILE, path, G_REGEX_RAW, 0) && !rb_holds(tree->root, path);
}

static bool learn_settings(const rb_project *project, const rb_tree *tree) {
    g_auto(GStrv) ignored = rb_git_list(
        project->repository.root,
        RB_WORDS("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"),
        NULL);
    bool has_learnt = false;
    for (char **path = ignored; path != NULL && *path != NULL; path++)
        if (may_hold_settings(*path, tree) && rb_holds(project->repository.root, *path) &&
            rb_build_names(tree, rb_name_of(*path)) &&
            add_new(project->settings_files, rb_intern(*path))) {
            fprintf(stderr, "the build names %s, which git ignores, so each side gets yours\n",
                    rb_printable(*path));
            has_learnt = true;
        }
    return has_learnt;
}

static bool learn_import_roots(const rb_project *project, const rb_tree *tree) {
    const char *checkout = rb_real_path(project->repository.root);
    bool has_learnt = false;
    for (guint i = 0; i < tree->outside_reads->len; i++) {
        const char *path = tree->outside_reads->pdata[i];
        const char *package = g_str_has_suffix(path, "/__init__.py")
                                  ? rb_path_under(checkout, rb_package_of(path))
                                  : NULL;
        if (package != NULL && rb_holds(tree->root, package) &&
            !rb_is_in_environment(path, checkout))
            has_learnt |= add_new(project->import_roots, rb_folder_of(package));
    }
    return has_learnt;
}

bool rb_learn_local_setup(const rb_project *project, const rb_tree *tree) {
    const bool has_new_settings = learn_settings(project, tree);
    return learn_import_roots(project, tree) || has_new_settings;
}

static bool is_in_configured_build(const char *relative, const char *checkout) {
    for (const char *folder = rb_folder_of(relative); !g_str_equal(folder, ".");
         folder = rb_folder_of(folder))
        if (rb_is_configured_build(rb_joined(checkout, "/", folder)))
            return true;
    return false;
}

GPtrArray *rb_ignored_sources(const rb_project *project, const rb_tree *tree) {
    g_autoptr(rb_tree) checkout = rb_tree_of_checkout(project->repository.root);
    GPtrArray *sources = g_ptr_array_new();
    for (guint i = 0; i < checkout->files->len; i++) {
        const char *path = checkout->files->pdata[i];
        const char *relative = rb_path_under(checkout->root, path);
        if (rb_is_source(path) && !rb_is_include_file(path) &&
            rb_tree_files_named(tree, path)->len == 0 &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !is_in_configured_build(relative, checkout->root))
            g_ptr_array_add(sources, (char *)rb_intern(relative));
    }
    return sources;
}

bool rb_copy_local_settings(const rb_project *project, const char *tree, GError **error) {
    for (guint i = 0; i < project->settings_files->len; i++) {
        const char *path = project->settings_files->pdata[i], *copy = rb_joined(tree, "/", path);
        /* Generated sources often have a folder to themselves. */
        if (rb_is_source(path) && !rb_is_include_file(path))
            g_mkdir_with_parents(rb_folder_of(copy), 0777);
        if (rb_holds(copy, NULL) || !rb_holds(rb_folder_of(copy), NULL))
            continue;
        g_autofree char *text = NULL;
        gsize size = 0;
        if (!g_file_get_contents(rb_joined(project->repository.root, "/", path), &text, &size,
                                 error) ||
            !g_file_set_contents(copy, text, (gssize)size, error))
            return false;
        /* Older than all else, so that a revision with a rule for it makes its own. */
        utimensat(AT_FDCWD, copy, (const struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}, 0);
    }
    return true;
}

GStrv rb_import_from_tree(GStrv environment, const rb_project *project, const char *tree) {
    for (guint i = 0; i < project->import_roots->len; i++) {
        const char *root = rb_joined(tree, "/", project->import_roots->pdata[i]);
        environment = g_environ_setenv(
            environment, "PYTHONPATH",
            rb_joined(root, ":", g_environ_getenv(environment, "PYTHONPATH")), TRUE);
    }
    return environment;
}
