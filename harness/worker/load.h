#ifndef RB_WORKER_LOAD_H
#define RB_WORKER_LOAD_H

#include "wire/protocol.h"

/* Copies the plugin's table, with hooks newer than the plugin left NULL, and fills in the first
 * reply. */
void rb_load_plugin(const char *path, struct rb_impl *impl, struct rb_reply *reply);

#endif
