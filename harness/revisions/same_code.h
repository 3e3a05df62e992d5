/* Whether each side of a comparison of two builds is its own revision's code. */
#ifndef RB_REVISIONS_SAME_CODE_H
#define RB_REVISIONS_SAME_CODE_H

#include "host/plugin.h"

/* There is no verdict if one of these struct rb_loaded_files, which the plugin has loaded, stands
 * in for code of its own revision or, if it was given ready, for code that came with it. The same
 * holds for each file that a revision's build or its workers have read. */
bool rb_require_own_code(const struct rb_plugin *plugin, const GArray *files, GError **error);

/* An interned digest of the code that a plugin which was built aside has in its own tree. */
const char *rb_digest_of_build(const struct rb_plugin *plugin);

/* An interned warning if all that two builds load from their own trees is the same; or NULL. */
const char *rb_same_code_warning(const struct rb_plugin *a, const struct rb_plugin *b);

#endif
