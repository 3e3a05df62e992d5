/* The steps from settings to a finished job that check, run, compare and gate share. */
#ifndef RB_CLI_JOB_SETUP_H
#define RB_CLI_JOB_SETUP_H

#include "cli/settings.h"

/* Refuses flags that contradict each other, sets what follows from several, and applies --cpus. */
bool rb_configure_job(rb_settings *settings, enum rb_task task, GError **error);

/* Gives the plugins that the job has found the flags that name their labels. */
bool rb_give_plugins_settings(const rb_settings *settings, GError **error);
/* Calls rb_give_plugins_settings, and then loads the plugins. */
bool rb_load_job_plugins(rb_settings *settings, GError **error);

/* Loads CASES, --benchdnn and --random. Random cases keep to what the loaded plugins claim. */
bool rb_load_job_cases(rb_settings *settings, char *const *case_words, GError **error);

/* The battery fitted to CASES; without any, the suites corners and battery. */
bool rb_load_job_battery(rb_settings *settings, GError **error);

/* Loads the corners that a gate checks its candidate on, unless its flags leave them out. */
bool rb_load_job_corners(rb_settings *settings, GError **error);

/* Writes the reports to stdout, and to the files that --markdown and --junit name. */
bool rb_write_job_reports(const rb_settings *settings, const rb_results *results, GError **error);

/* The whole suite. */
GArray *rb_load_corners(rb_settings *settings, GError **error);

#endif
