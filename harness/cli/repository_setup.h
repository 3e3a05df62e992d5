/* From --build and --plugin to the user's project. */
#ifndef RB_CLI_REPOSITORY_SETUP_H
#define RB_CLI_REPOSITORY_SETUP_H

#include "cli/settings.h"
#include "commits/built_sides.h"

rb_project *rb_open_project(const rb_settings *settings, GError **error);
struct rb_plugin_loader rb_loader_for(rb_settings *settings);

/* Makes --base and the working tree the job's sides. The builds go into the array, which keeps
 * their files. */
bool rb_load_job_revisions(rb_settings *settings, GPtrArray *builds, GError **error);

/* Checks what the flags say of the two sides, and then withdraws the outputs: a build may fail. */
bool rb_prepare_for_builds(rb_settings *settings, const rb_project *project, GError **error);

#endif
