/* Makes two builds the sides of a comparison. */
#ifndef RB_COMMITS_BUILT_SIDES_H
#define RB_COMMITS_BUILT_SIDES_H

#include "job/job.h"
#include "revisions/build.h"

/* The candidate has the project's label, and the baseline has that label with this suffix. */
#define RB_BASE_SUFFIX "-base"

/* Loads the plugins that the job has, with what the command line says about them. */
struct rb_plugin_loader {
    bool (*load)(void *context, GError **error);
    void *context;
};

/* Replaces the job's plugins. At least one build must have the plugin; a side without it runs no
 * case. */
bool rb_use_builds(rb_job *job, const rb_project *project, const rb_build *baseline,
                   const rb_build *candidate, struct rb_plugin_loader loader, GError **error);

/* Why the job, which uses those builds, may not compare what the user thinks it does; or NULL. */
const char *rb_warning_about_builds(const rb_job *job, const rb_project *project,
                                    const rb_build *baseline, const rb_build *candidate);

/* "abc has no lib/k.so" */
const char *rb_lacks_plugin(const rb_project *project, const rb_build *build);

#endif
