/* Tells from a library's symbol table whether it was compiled from the project's sources. */
#ifndef RB_REVISIONS_LIBRARY_SOURCES_H
#define RB_REVISIONS_LIBRARY_SOURCES_H

#include <glib.h>

/* If most of the library's sources are among the files of `tree`: the path, from its root, of one
 * that differs in `other_tree`, or of such a header near them. Else NULL, as for a stripped one. */
const char *rb_changed_source_of(const char *library, const GPtrArray *files, const char *tree,
                                 const char *other_tree);

#endif
