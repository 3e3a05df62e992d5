/* The user's files as they are now: tracked or not, but not those that git ignores. `left_out`
 * holds interned paths from the root, of untracked files that do not count. */
#ifndef RB_REVISIONS_WORKING_TREE_H
#define RB_REVISIONS_WORKING_TREE_H

#include "revisions/repository.h"

/* A digest of how they differ from HEAD, "" if they do not, or NULL on an error. Interned. */
const char *rb_working_tree_changes(const struct rb_repository *repository, GHashTable *left_out,
                                    GError **error);

bool rb_copy_working_tree(const struct rb_repository *repository, GHashTable *left_out,
                          const char *folder, GError **error);

#endif
