/* Turns --build and --plugin into paths within the user's repository. */
#include "revisions/project.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "revisions/cache.h"

/* From the root, or NULL for a path outside it. */
static const char *path_within(const struct rb_repository *repository, const char *path) {
    const char *root = rb_joined(repository->root, "", "/");
    const char *plain =
        rb_intern_taking(g_canonicalize_filename(path, rb_joined(root, "", repository->prefix)));
    /* The shell's $PWD may reach the checkout through a link. */
    g_autofree char *here = g_get_current_dir();
    if (g_path_is_absolute(path) && g_str_has_prefix(plain, rb_joined(here, "", "/")))
        plain = rb_intern_printf("%s%s%s", root, repository->prefix, plain + strlen(here) + 1);
    return g_str_has_prefix(plain, root) ? rb_intern(plain + strlen(root)) : NULL;
}

static bool name_plugin(rb_project *project, const char *spec, GError **error) {
    const size_t length = strcspn(spec, "=/");
    const bool labelled = spec[length] == '=';
    const char *path = labelled ? spec + length + 1 : spec;
    project->plugin = path_within(&project->repository, path);
    if (project->plugin == NULL || *path == '\0')
        return rb_bad_input(error,
                            "--plugin '%s' is no path inside the repository, so every revision "
                            "would load the same file",
                            rb_printable(path));
    project->own_plugin = rb_joined(strchr(path, '/') == NULL ? "./" : "", "", path);
    g_autofree char *label = labelled ? g_strndup(spec, length) : g_path_get_basename(path);
    if (!labelled)
        *strchrnul(label, '.') = '\0';
    project->label = rb_intern(label);
    return *label != '\0' || rb_bad_input(error, "--plugin: the label is empty; write LABEL=PATH");
}

rb_project *rb_project_open(const char *command, const char *plugin, GError **error) {
    g_autoptr(rb_project) project = g_new(rb_project, 1);
    *project = (rb_project){.command = command,
                            .left_out = g_hash_table_new(NULL, NULL),
                            .settings_files = g_ptr_array_new(),
                            .import_roots = g_ptr_array_new()};
    if (!rb_repository_find(&project->repository, error) || !name_plugin(project, plugin, error) ||
        !rb_cache_open(error))
        return NULL;
    /* The user's own build of the plugin must not stand in for one that the command fails to make.
     */
    if (command != NULL && !g_str_has_suffix(project->plugin, ".py"))
        g_hash_table_add(project->left_out, (char *)project->plugin);
    /* A tool's cache changes during the builds, so a copy of it would soon differ. */
    g_auto(GStrv) variables = g_listenv();
    for (char **name = variables; *name != NULL; name++)
        if (g_str_has_suffix(*name, "CACHE_DIR") || g_str_equal(*name, "XDG_CACHE_HOME"))
            rb_project_leave_out(project, g_getenv(*name));
    return g_steal_pointer(&project);
}

void rb_project_free(rb_project *project) {
    g_hash_table_unref(project->left_out);
    g_ptr_array_unref(project->settings_files);
    g_ptr_array_unref(project->import_roots);
    g_free(project);
}

void rb_project_leave_out(rb_project *project, const char *path) {
    const char *within = path_within(&project->repository, path);
    if (within != NULL)
        g_hash_table_add(project->left_out, (char *)within);
}
