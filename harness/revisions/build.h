/* Builds one commit, or the working tree, with the user's command, and tells why a build failed. */
#ifndef RB_REVISIONS_BUILD_H
#define RB_REVISIONS_BUILD_H

#include "revisions/project.h"
#include "revisions/tree.h"

/* Its text is interned. */
typedef struct rb_build {
    struct rb_revision revision;
    const char *failure; /* Why it did not build. */
    const char *log;     /* NULL if the command was never run. That of a failure outlives us. */
    const char *tree;
    rb_tree *files;     /* What that folder holds, and what the build read. */
    const char *plugin; /* NULL if it failed, or the tree has none. */
} rb_build;

/* Both give NULL if the harness or the machine fails, as by a full disk or a killed compiler: that
 * says nothing of the revision. The working tree gets no verdict if its copy lacks a source that
 * the user's own build would take. */
rb_build *rb_build_commit(const rb_project *project, struct rb_revision revision, GError **error);
rb_build *rb_build_working_tree(const rb_project *project, GError **error);

/* Whether the working tree differs from HEAD, as its build would find. It costs a copy. */
bool rb_find_changes(const rb_project *project, bool *dirty, GError **error);

/* Its files go with it. */
void rb_build_free(rb_build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_build, rb_build_free)

/* Makes a failed build an error, after showing the end of its log on stderr. */
bool rb_require_built(const rb_build *build, GError **error);

/* What a failed build's log shows: its end, for the user, and whether the machine was at fault. */

/* Writes its last lines to stderr. */
void rb_show_end_of_log(const char *path);

/* The line that tells of a full disk, a lack of memory or a killed tool; or NULL. Interned. */
const char *rb_machine_fault_in_log(const char *path);

#endif
