/* Loads plugins for the first time, to learn what they claim. */
#ifndef RB_HOST_LOADING_H
#define RB_HOST_LOADING_H

#include "host/plugin.h"
#include "wire/protocol.h"

/* Loads each plugin in a worker to learn its features. Either timeout may be 0, for its default. */
bool rb_plugins_load(GArray *plugins, double timeout, double load_timeout, GError **error);

/* Sets a loaded plugin, or a copy of one, on its code path. */
bool rb_enter_code_path(struct rb_plugin *plugin, double timeout, GError **error);

/* From a worker's first reply. */
void rb_take_declarations(struct rb_plugin *plugin, const struct rb_reply *hello);

#endif
