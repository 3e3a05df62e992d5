/* The command and the environment that start a plugin's worker. */
#ifndef RB_HOST_COMMAND_H
#define RB_HOST_COMMAND_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "host/plugin.h"

/* This process's environment, less all that steers threading runtimes, and then the "VAR=VALUE"
 * settings. `passive` has idle threads sleep. Free it. */
GStrv rb_worker_environment(uint32_t threads, bool passive, const GPtrArray *settings);

/* Whether the settings have a runtime place its own threads. */
bool rb_settings_place_threads(const GPtrArray *settings);

typedef struct rb_command {
    GStrv words, environment;
    const char *placement; /* The last of the words. */
    const char *folder;    /* To start in; NULL for the working directory. */
    const char *library;   /* To be open as RB_LIBRARY_FD; NULL unless it starts an interpreter. */
    const char *runner;    /* The first of the words, as one text; NULL if nothing wraps it. */
    const struct rb_architecture *foreign;
} rb_command;

/* `placement` is the worker's CPUs, with spaces between, or RB_FOREGROUND. */
rb_command rb_worker_command(const struct rb_plugin *plugin, uint32_t threads, bool for_checks,
                             const char *placement);
void rb_command_clear(rb_command *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_command, rb_command_clear)

/* The user's interpreter. Interned. */
const char *rb_python_in(char **environment);

/* Where the workers that check the plugin note what they read (host/reads.h); or NULL. */
const char *rb_log_of_workers(const struct rb_plugin *plugin);

#endif
