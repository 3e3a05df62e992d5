/* Gives a revision that is built aside its own files, where the user's environment, command or
 * links point into the checkout. */
#ifndef RB_HOST_SEARCH_PATHS_H
#define RB_HOST_SEARCH_PATHS_H

#include "host/plugin.h"

/* The text with each absolute path into the checkout turned to the same place in the tree, whether
 * or not that exists yet. Interned. */
const char *rb_moved_to_tree(const char *text, const struct rb_origin *origin);

/* The same for every variable. Takes over the environment. */
GStrv rb_environment_for_build(GStrv environment, const struct rb_origin *origin);

/* For a worker, which runs in the tree's folder: what the tree lacks is still the checkout's. Takes
 * over the environment, and changes nothing for a plugin that was given ready. */
GStrv rb_search_own_tree(GStrv environment, const struct rb_origin *origin);

/* A checkout often holds its interpreter's environment, which is no part of any revision. */
bool rb_is_in_environment(const char *path, const char *checkout);

/* The names of folders in which projects keep others' code, as a regular expression. */
#define RB_VENDORED_FOLDER "_?((third|3rd)[-_]?party|vendor(ed)?|extern(al)?s?|deps)"

/* Nor is a dependency that was downloaded into the checkout: a folder of such a name, or one
 * directly in it, that the tree lacks. */
bool rb_is_in_download(const char *path, const char *checkout, const char *tree);

#endif
