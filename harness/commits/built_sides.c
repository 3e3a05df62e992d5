/* From two builds to the two plugins of a job. */
#include "commits/built_sides.h"

#include <stdlib.h>

#include "base/text.h"
#include "revisions/same_code.h"
#include "wording/names.h"

static const char *without_links(const char *folder) {
    return rb_intern_taking(realpath(folder, NULL));
}

bool rb_use_builds(rb_job *job, const rb_project *project, const rb_build *baseline,
                   const rb_build *candidate, struct rb_plugin_loader loader, GError **error) {
    const rb_build *const builds[] = {baseline, candidate};
    const char *const labels[] = {rb_joined(project->label, "", RB_BASE_SUFFIX), project->label};
    const char *specs[3] = {NULL};
    /* If one side lacks the plugin, the other's file stands in until the flags have been
     * applied. */
    for (size_t side = 0; side < 2; side++)
        specs[side] =
            rb_joined(labels[side], "=",
                      rb_joined(builds[builds[side]->plugin != NULL ? side : 1 - side]->plugin, "@",
                                project->code_path));
    g_clear_pointer(&job->plugins, g_array_unref);
    job->plugins = rb_plugins_find(specs, error);
    if (job->plugins == NULL)
        return false;
    for (size_t side = 0; side < 2; side++) {
        const size_t own = builds[side]->plugin != NULL ? side : 1 - side;
        const bool has_both = baseline->plugin != NULL && candidate->plugin != NULL;
        const char *tree = without_links(builds[own]->tree);
        /* An old revision may lack the folder. */
        const char *folder = without_links(rb_joined(tree, "/", project->repository.prefix));
        rb_plugin_at(job->plugins, side)->origin =
            (struct rb_origin){.checkout = without_links(project->repository.root),
                               .tree = tree,
                               .folder = folder != NULL ? folder : tree,
                               .own = builds[own]->files,
                               .other = builds[has_both ? 1 - own : own]->files};
    }
    if (!loader.load(loader.context, error))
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

const char *rb_lacks_plugin(const rb_project *project, const rb_build *build) {
    return rb_intern_printf("%s has no %s%s", rb_revision_name(&build->revision),
                            rb_printable(project->plugin),
                            project->command != NULL ? " after its build" : "");
}

const char *rb_warning_about_builds(const rb_job *job, const rb_project *project,
                                    const rb_build *baseline, const rb_build *candidate) {
    if (baseline->plugin == NULL || candidate->plugin == NULL)
        return rb_lacks_plugin(project, baseline->plugin == NULL ? baseline : candidate);
    return rb_same_code_warning(rb_plugin_at(job->plugins, 0), rb_plugin_at(job->plugins, 1));
}
