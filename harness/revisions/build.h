/* Builds a commit or the working tree aside, with the user's command, or finds it built. */
#ifndef RB_REVISIONS_BUILD_H
#define RB_REVISIONS_BUILD_H

#include "revisions/cache.h"
#include "revisions/project.h"

typedef struct rb_build {
    struct rb_revision revision;
    const char *failure; /* Why it did not build; then it has no tree. */
    const char *log;     /* NULL if the command was never run. */
    const char *tree;
    const char *plugin; /* NULL if the tree has none. */
    rb_cache_entry *entry;
} rb_build;

/* Both give NULL only if the harness fails. A failed build is not remembered. */
rb_build *rb_build_commit(const rb_project *project, struct rb_revision revision, GError **error);
rb_build *rb_build_working_tree(const rb_project *project, GError **error);

void rb_build_free(rb_build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_build, rb_build_free)

/* Makes a failed build an error, after showing the end of its log on stderr. */
bool rb_require_built(const rb_build *build, GError **error);

#endif
