#include "job/built_sides.h"

#include <string.h>

#include "analyze/revision_names.h"
#include "base/text.h"
#include "pool/session.h"
#include "revisions/same_code.h"

#define LOAD_TIMEOUT 60

bool rb_use_builds(rb_job *job, const rb_project *project, const rb_build *baseline,
                   const rb_build *candidate, struct rb_plugin_loader loader, GError **error) {
    const rb_build *const builds[] = {baseline, candidate};
    const char *const labels[] = {rb_joined(project->label, "", RB_BASE_SUFFIX), project->label};
    const char *specs[3] = {NULL};
    /* The other's file stands in for a missing one until the flags for its label are applied. */
    for (size_t side = 0; side < 2; side++)
        specs[side] = rb_joined(labels[side], "=",
                                builds[builds[side]->plugin != NULL ? side : 1 - side]->plugin);
    g_clear_pointer(&job->plugins, g_array_unref);
    job->plugins = rb_plugins_find(specs, error);
    if (job->plugins == NULL || !loader.load(loader.context, error))
        return false;
    for (size_t side = 0; side < 2; side++) {
        rb_plugin_at(job->plugins, side)->revision = builds[side]->revision;
        if (builds[side]->plugin == NULL) {
            rb_plugin_at(job->plugins, side)->path = NULL;
            rb_plugin_at(job->plugins, side)->features = 0;
        }
    }
    return true;
}

/* One a line; NULL if the plugin does not load. */
static const char *files_loaded_by(const struct rb_plugin *plugin) {
    g_autoptr(rb_arena) arena = rb_arena_new();
    g_auto(rb_session) session = rb_session_for(plugin, arena, RB_FOR_CHECKS, 1);
    session.timeout = LOAD_TIMEOUT;
    g_autofree char *maps = NULL;
    if (plugin->crashes_on_load || !rb_session_start(&session) ||
        !g_file_get_contents(rb_intern_printf("/proc/%d/maps", session.process.pid), &maps, NULL,
                             NULL))
        return NULL;
    g_autoptr(GString) files = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (strchr(*line, '/') != NULL)
            g_string_append_printf(files, "%s\n", strchr(*line, '/'));
    return rb_intern(files->str);
}

const char *rb_lacks_plugin(const rb_project *project, const rb_build *build) {
    return rb_intern_printf("%s has no %s%s", rb_revision_name(&build->revision),
                            rb_printable(project->plugin),
                            project->command != NULL ? " after its build" : "");
}

const char *rb_doubt_about_builds(const rb_job *job, const rb_project *project,
                                  const rb_build *baseline, const rb_build *candidate) {
    if (baseline->plugin == NULL || candidate->plugin == NULL)
        return rb_lacks_plugin(project, baseline->plugin == NULL ? baseline : candidate);
    const struct rb_loaded_build a = {baseline, files_loaded_by(rb_plugin_at(job->plugins, 0))};
    const struct rb_loaded_build b = {candidate, files_loaded_by(rb_plugin_at(job->plugins, 1))};
    const char *shared = rb_shared_library_warning(project, a, b);
    return shared != NULL ? shared : rb_same_code_warning(a, b);
}
