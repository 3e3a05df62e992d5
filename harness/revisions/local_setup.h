/* What the user's own builds take from the checkout, and a bare copy would lack: settings files
 * that git ignores, such as config.mk, and Python packages that are installed as editable. */
#ifndef RB_REVISIONS_LOCAL_SETUP_H
#define RB_REVISIONS_LOCAL_SETUP_H

#include "revisions/project.h"
#include "revisions/tree.h"

/* Adds to the project what that finished build shows to be needed. If anything is new, the revision
 * has to be built again. */
bool rb_learn_local_setup(const rb_project *project, const rb_tree *tree);

/* The sources of the checkout, from its root, that a finished build of the working tree has neither
 * been given nor made, as git ignores them. Headers count as settings. Free the array. */
GPtrArray *rb_ignored_sources(const rb_project *project, const rb_tree *tree);

/* Copies the settings files into a tree that lacks them. */
bool rb_copy_local_settings(const rb_project *project, const char *tree, GError **error);

/* Puts the tree's own packages on PYTHONPATH. Takes over the environment. */
GStrv rb_import_from_tree(GStrv environment, const rb_project *project, const char *tree);

#endif
