/* Asks each plugin what it is, in a worker. */
#ifndef RB_POOL_LOADING_H
#define RB_POOL_LOADING_H

#include "pool/plugin.h"
#include "wire/protocol.h"

/* Applies each LABEL:VAR=VALUE, then has a worker load every plugin and fills in the rest. One that
 * crashes on loading is kept, to crash on every case. `timeout` is that of a hook, or 0. */
bool rb_plugins_load(GArray *plugins, const char *const *settings, double timeout,
                     double load_timeout, GError **error);

/* Its two steps, for a worker that is started otherwise. */
bool rb_plugins_take_settings(GArray *plugins, const char *const *settings, GError **error);
void rb_take_declarations(struct rb_plugin *plugin, const struct rb_reply *hello);

#endif
