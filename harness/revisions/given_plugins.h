/* Whether a plugin's file runs the code that came with it. Each function that takes an error gives
 * no verdict if it does not. */
#ifndef RB_REVISIONS_GIVEN_PLUGINS_H
#define RB_REVISIONS_GIVEN_PLUGINS_H

#include "host/plugin.h"

/* The folder of the revision or the project that a plugin lies in, or else the plugin's own. */
const char *rb_project_of(const struct rb_plugin *plugin);

/* None of these struct rb_loaded_files may stand in for a library or module that came with it, or
 * be older than its sources. */
bool rb_require_neighbours(const struct rb_plugin *plugin, const GArray *files, GError **error);

/* It may not call a function of its own that libc or libm has too. A worker has loaded those first,
 * so the loader prefers theirs, as it would not in a program that is linked with the plugin. */
bool rb_require_own_functions(const struct rb_plugin *plugin, GError **error);

/* A baseline that was saved without its library would run the candidate's newer one. */
bool rb_require_baseline_s_libraries(const struct rb_plugin *baseline,
                                     const struct rb_plugin *candidate, GError **error);

/* Whether two plugins of different paths have loaded the same code so far, with equal settings. */
bool rb_are_copies(const struct rb_plugin *a, const struct rb_plugin *b);

#endif
