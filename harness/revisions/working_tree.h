/* Copies the user's working tree: git's index is checked out as a commit would be, and the edits
 * and untracked files are laid over it. So it differs from a commit's copy in the user's changes
 * alone, and not in what a sparse checkout or LFS has left out. */
#ifndef RB_REVISIONS_WORKING_TREE_H
#define RB_REVISIONS_WORKING_TREE_H

#include "revisions/project.h"

/* Sets `dirty` if it differs from HEAD. */
bool rb_copy_working_tree(const rb_project *project, const char *folder, bool *dirty,
                          GError **error);

/* Whether CMake, Meson or `configure` has set the folder up for a build. */
bool rb_is_configured_build(const char *folder);

#endif
