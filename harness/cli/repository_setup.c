/* Opens the user's repository, and builds --base and the working tree for a gate. */
#include "cli/repository_setup.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/files.h"
#include "cli/job_setup.h"
#include "host/code_paths.h"
#include "host/plugin.h"
#include "revisions/unbuilt.h"
#include "verdict/caveats.h"
#include "wording/names.h"

rb_project *rb_open_project(const rb_settings *settings, GError **error) {
    const char *code_path = NULL;
    const char *file =
        settings->plugin != NULL ? rb_split_code_path(settings->plugin, &code_path) : NULL;
    if (file == NULL || (settings->build == NULL && !g_str_has_suffix(file, ".py"))) {
        (void)rb_bad_input(error, "say how to build a revision and what that makes, as in "
                                  "--build 'make my.so' --plugin my.so");
        return NULL;
    }
    rb_project *project = rb_project_open(settings->build, file, error);
    if (project == NULL)
        return NULL;
    project->code_path = code_path;
    /* The user's own build must not stand in for one that the command fails to make. */
    for (char **cross = settings->cross_plugins; cross != NULL && *cross != NULL; cross++)
        rb_project_leave_out(project, rb_split_code_path(*cross, &code_path));
    const char *const outputs[] = {settings->job.out, settings->markdown, settings->junit};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (outputs[i] != NULL)
            rb_project_leave_out(project, outputs[i]);
    return project;
}

bool rb_prepare_for_builds(rb_settings *settings, const rb_project *project, GError **error) {
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    const struct rb_plugin sides[] = {
        {.label = rb_joined(project->label, "", RB_BASE_SUFFIX), .env = unused},
        {.label = project->label, .env = unused}};
    g_autoptr(GArray) plugins = g_array_new(FALSE, FALSE, sizeof sides[0]);
    g_array_append_vals(plugins, sides, G_N_ELEMENTS(sides));
    return rb_plugins_take_settings(plugins, settings->env, settings->math, settings->declare,
                                    settings->own_tolerances, error) &&
           rb_withdraw_outputs(settings, error);
}

static bool load(void *settings, GError **error) {
    return rb_load_job_plugins(settings, error);
}

struct rb_plugin_loader rb_loader_for(rb_settings *settings) {
    return (struct rb_plugin_loader){load, settings};
}

static bool keep(GPtrArray *builds, rb_build *build) {
    if (build != NULL)
        g_ptr_array_add(builds, build);
    return build != NULL;
}

/* A gate judges the change alone: what --base has gained since the two diverged is no loss of the
 * working tree's. One that is merely behind has no change to judge, and keeps the exact base. */
static bool move_to_merge_base(const rb_settings *settings, const rb_project *project,
                               struct rb_revision *base, GError **error) {
    const struct rb_repository *repository = &project->repository;
    if (settings->verb != RB_VERB_GATE || settings->exact_base)
        return true;
    const char *fork = rb_fork_point(repository, base->commit);
    const char *name = rb_printable(settings->base);
    if (fork == NULL)
        fprintf(stderr, "warning: no merge base with %s is known, so it is the baseline itself%s\n",
                name, rb_advice_if_shallow(repository));
    if (fork == NULL || fork == base->commit)
        return true;
    struct rb_revision head;
    if (!rb_resolve(repository, "HEAD", &head, error) ||
        (fork == head.commit && !rb_find_changes(project, &head.dirty, error)))
        return false;
    if (fork == head.commit && !head.dirty)
        return true;
    if (!rb_resolve(repository, fork, base, error))
        return false;
    fprintf(stderr,
            "%s has diverged from the working tree, so the baseline is their merge base, %s; "
            "--exact-base takes %s itself\n",
            name, rb_revision_name(base), name);
    base->merge_base_with = name;
    return true;
}

bool rb_load_job_revisions(rb_settings *settings, GPtrArray *builds, GError **error) {
    g_autoptr(rb_project) project = rb_open_project(settings, error);
    struct rb_revision base;
    if (project == NULL || !rb_resolve(&project->repository, settings->base, &base, error) ||
        !rb_prepare_for_builds(settings, project, error) ||
        !move_to_merge_base(settings, project, &base, error))
        return false;
    /* The working tree last, so that what --build leaves outside its folder is the user's code. */
    if (!keep(builds, rb_build_commit(project, base, error)) ||
        !keep(builds, rb_build_working_tree(project, error)))
        return false;
    const rb_build *baseline = builds->pdata[0], *candidate = builds->pdata[1];
    if (!rb_require_built(candidate, error) || !rb_require_built(baseline, error))
        return false;
    if (baseline->plugin == NULL && candidate->plugin == NULL)
        return rb_bad_input(error, "%s, nor has the base", rb_lacks_plugin(project, candidate));
    rb_job *job = &settings->job;
    if (!rb_use_builds(job, project, baseline, candidate, rb_loader_for(settings), error))
        return false;
    job->build_warning = rb_warning_about_builds(job, project, baseline, candidate);
    job->caveats =
        rb_merged_caveats(job->caveats, rb_caveat_on_unbuilt(rb_plugin_at(job->plugins, 1)));
    /* The build will be gone when a reproducer is run, so the reproducer names the user's own
     * file. */
    rb_plugin_at(job->plugins, 1)->source = project->own_plugin;
    return true;
}
