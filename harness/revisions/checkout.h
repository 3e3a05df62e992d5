/* Writes a commit's files into a folder of ours. The folder becomes a repository that borrows the
 * user's objects, so that a build can run `git describe`. */
#ifndef RB_REVISIONS_CHECKOUT_H
#define RB_REVISIONS_CHECKOUT_H

#include "revisions/repository.h"

/* With the submodules that the user's clone has initialised, each at its commit of that time. */
bool rb_check_out(const struct rb_repository *repository, const char *commit, const char *folder,
                  GError **error);

/* The repository alone, whose files the caller brings. */
bool rb_check_out_no_files(const struct rb_repository *repository, const char *commit,
                           const char *folder, GError **error);

#endif
