/* Loads a plugin into the worker. */
#ifndef RB_WORKER_LOAD_H
#define RB_WORKER_LOAD_H

#include "wire/protocol.h"

/* A plugin's table, or why there is none. */
struct rb_plugin_table {
    const struct rb_impl *table;
    const char *refusal;
};

struct rb_plugin_table rb_load_library(const char *path);

/* Copies the table, with hooks newer than the plugin left NULL, and fills in the first reply. */
void rb_adopt_plugin(struct rb_plugin_table plugin, struct rb_impl *impl, struct rb_reply *reply);

/* Sends a notice for each. */
void rb_list_paths(const struct rb_impl *impl);

#endif
