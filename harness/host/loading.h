/* Loads plugins for the first time, to learn what they claim. */
#ifndef RB_HOST_LOADING_H
#define RB_HOST_LOADING_H

#include "host/plugin.h"
#include "wire/protocol.h"

/* Loads each plugin in a worker to learn its features. Either timeout may be 0, for its default. */
bool rb_plugins_load(GArray *plugins, double timeout, double load_timeout, GError **error);

/* From a worker's first reply. */
void rb_take_declarations(struct rb_plugin *plugin, const struct rb_reply *hello);

#endif
