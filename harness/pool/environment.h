#ifndef RB_POOL_ENVIRONMENT_H
#define RB_POOL_ENVIRONMENT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* This process's environment, less all that steers threading runtimes, and then the "VAR=VALUE"
 * settings. `passive` has idle threads sleep. Free it. */
GStrv rb_worker_environment(uint32_t threads, bool passive, const GPtrArray *settings);

/* Whether the settings have a runtime place its own threads. */
bool rb_settings_place_threads(const GPtrArray *settings);

#endif
