/* Writes a commit's files into a folder of ours. The folder becomes a repository that borrows the
 * user's objects, so that a build can run `git describe`. What the user's clone lacks is fetched
 * into it, with that clone's credentials; the clone itself is only read.
 *
 * A failure is bad input if the revision's files are gone from the remote. Any other may not
 * recur, and is the harness's. */
#ifndef RB_REVISIONS_CHECKOUT_H
#define RB_REVISIONS_CHECKOUT_H

#include <glib.h>
#include <stdbool.h>

/* The mode of a submodule in git's index. */
#define RB_GITLINK "160000"

/* `work_tree` is the root of a repository of the user's, or of a submodule in it. */

/* All of the commit's files, also from a sparse checkout, and its submodules. */
bool rb_check_out(const char *work_tree, const char *commit, const char *folder, GError **error);

/* The files that `index` lists, as `git ls-files -z --stage` would, without their submodules. */
bool rb_check_out_index(const char *work_tree, const GString *index, const char *folder,
                        GError **error);

/* Those that the user's clone has initialised and the folder lacks, as its index records them. */
bool rb_check_out_submodules(const char *work_tree, const char *folder, GError **error);

#endif
