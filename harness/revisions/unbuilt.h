/* What the build of a revision has left out: a changed source, or a library that the user has. */
#ifndef RB_REVISIONS_UNBUILT_H
#define RB_REVISIONS_UNBUILT_H

#include "host/plugin.h"

/* There is no verdict if the side has not read a source in which the sides differ, and has used
 * an old product of that source in its place, or lacks a submodule in which they differ. */
bool rb_require_changes_built(const struct rb_plugin *plugin, GError **error);

/* Nor if one of these struct rb_loaded_files is a module that names a library or generated module
 * which lies beside it in the checkout, and is missing in the tree. It may well go on without. */
bool rb_require_imports_built(const struct rb_plugin *plugin, const GArray *files, GError **error);

/* A caveat that names the changed sources which the side has not read, as those for another
 * architecture; or NULL. Interned. */
const char *rb_caveat_on_unbuilt(const struct rb_plugin *plugin);

#endif
