/* Plugins on CPUs that this machine is not: under QEMU, or under any wrapper of the worker. */
#ifndef RB_HOST_EMULATION_H
#define RB_HOST_EMULATION_H

#include "host/plugin.h"

/* "nehalem, sandybridge, ..." Interned. */
const char *rb_emulated_cpu_names(void);

/* Gives each plugin that has one its --runner LABEL:COMMAND. The list may be NULL. */
bool rb_plugins_take_runners(GArray *plugins, char *const *runners, GError **error);

/* A copy of a plugin for each of the named CPUs that is of its architecture, labelled
 * LABEL-on-CPU. A plugin that has a runner, or no such CPU, is copied as it is. A CPU that is of
 * no plugin's architecture is an error. The list may be NULL. */
GArray *rb_plugins_on_cpus(const GArray *plugins, char *const *names, GError **error);

/* Finds the plugin's architecture, and says how to get what its worker lacks to start. */
bool rb_find_worker(struct rb_plugin *plugin, GError **error);

/* Adds the plugin's runner, if it has one, to a command's words, and gives its environment. */
GStrv rb_begin_with_runner(const struct rb_plugin *plugin, GStrvBuilder *words, GStrv environment);

#endif
