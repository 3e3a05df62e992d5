/* Tells whether a file outside a revision's tree is a version of the project's own, by what it
 * holds: a name alone, such as config.h or utils, is shared by many projects. */
#ifndef RB_REVISIONS_RESEMBLANCE_H
#define RB_REVISIONS_RESEMBLANCE_H

#include "revisions/tree.h"

/* Whether two files are versions of one: texts that have most of their identifiers in common, or
 * compiled files that have a function in common. */
bool rb_are_versions(const char *a, const char *b);

/* The files of the tree that a compiled file was made from, with those that they include. It is
 * empty unless most of the file is the project's. Free the array. */
GPtrArray *rb_sources_of(const char *compiled, rb_tree *tree);

/* A Makefile, or a file for CMake or Meson, that builds a library of that name; or NULL. */
const char *rb_file_with_rule_for(const char *library, const rb_tree *tree);

/* The folder of the outermost Python package that holds the file, or else the file itself. */
const char *rb_package_of(const char *path);

/* Whether most of such a package's modules are versions of the tree's. */
bool rb_is_copy_of_package(const char *package, const rb_tree *tree);

/* Adds the modules and libraries that pip has installed in that folder of packages from the
 * checkout, or under the name of the project at that root. Each maps to the folder that it was
 * installed from, or to NULL. */
void rb_add_installed_files(GHashTable *paths, const char *packages, const char *root,
                            const char *checkout);

#endif
