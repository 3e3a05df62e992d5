/* Notices when a comparison of two builds compares something with itself. */
#ifndef RB_REVISIONS_SAME_CODE_H
#define RB_REVISIONS_SAME_CODE_H

#include "revisions/build.h"

/* A build, and the files that its worker had mapped once the plugin was loaded, one a line. */
struct rb_loaded_build {
    const rb_build *build;
    const char *files;
};

/* Both give an interned warning, or NULL. */

/* A library that the builds should each have had their own of. */
const char *rb_shared_library_warning(const rb_project *project, struct rb_loaded_build a,
                                      struct rb_loaded_build b);

/* All that they load from their own trees is the same. */
const char *rb_same_code_warning(struct rb_loaded_build a, struct rb_loaded_build b);

#endif
