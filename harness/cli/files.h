/* Keeps a command from writing over what it reads, or two things into one file. */
#ifndef RB_CLI_FILES_H
#define RB_CLI_FILES_H

#include "cli/settings.h"

/* Reads result files and folders, and notes them among the settings' inputs. */
rb_results *rb_read_result_inputs(rb_settings *settings, char *const *paths, GError **error);

/* Call it once all inputs are read, and before anything is written. */
bool rb_outputs_are_distinct(const rb_settings *settings, GError **error);

/* The same for the pictures that would be drawn into a folder. */
bool rb_pictures_spare_inputs(const rb_settings *settings, const char *folder, GError **error);

/* Empties the files that the command is to replace, so that no earlier verdict survives if it
 * fails. Call it once the command line is known to be valid. It checks that the files are
 * distinct. */
bool rb_withdraw_outputs(rb_settings *settings, GError **error);

/* Fails with no verdict if the folder that the results were read from has a later file that holds
 * no run. A path that is not a folder passes. */
bool rb_has_no_empty_run(const char *folder, const rb_results *results, GError **error);

/* For a run that could not begin: an earlier build must not remain its folder's latest. The path
 * may be NULL, a file that exists stays as it is, and a folder without results gets none. */
void rb_leave_empty_run(const char *path);

#endif
