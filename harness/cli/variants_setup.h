/* What check and gate run beside a plugin as this machine runs it: its other code paths, and the
 * plugin on emulated CPUs. */
#ifndef RB_CLI_VARIANTS_SETUP_H
#define RB_CLI_VARIANTS_SETUP_H

#include "cli/settings.h"

bool rb_asks_for_emulation(const rb_settings *settings);

/* Refuses emulation to a command that only times. */
bool rb_may_emulate(const rb_settings *settings, GError **error);

/* Before the plugins are loaded: for a command that times nothing, puts the emulated ones in their
 * place. */
bool rb_emulate_job_plugins(rb_settings *settings, GError **error);

/* The cases of an emulated check that names none. */
bool rb_load_emulated_corners(rb_settings *settings, GError **error);

/* Once its plugins and cases are loaded. The variants get the job's own cases, or else the corners.
 */
bool rb_load_job_variants(rb_settings *settings, bool on_own_cases, GError **error);

#endif
