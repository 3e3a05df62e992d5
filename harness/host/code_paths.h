/* A plugin's code paths, one for each instruction set: naming one, and choosing from its list. */
#ifndef RB_HOST_CODE_PATHS_H
#define RB_HOST_CODE_PATHS_H

#include "host/plugin.h"

/* Splits IMPL@PATH. Without a path it gives the word, and `code_path` gets NULL. Interned. */
const char *rb_split_code_path(const char *word, const char **code_path);

/* The names of those that a loaded plugin lists, the usual one first. Free them. */
GStrv rb_code_path_names(const struct rb_plugin *plugin);

/* Sets a loaded plugin on the path that was named, or else on its usual one. */
bool rb_choose_code_path(struct rb_plugin *plugin, GError **error);

/* Adds the variables of the plugin's path. */
GStrv rb_set_path_variables(const struct rb_plugin *plugin, GStrv environment);

#endif
