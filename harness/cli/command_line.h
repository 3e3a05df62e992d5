/* From a command's words to its settings, and back. */
#ifndef RB_CLI_COMMAND_LINE_H
#define RB_CLI_COMMAND_LINE_H

#include "cli/settings.h"

/* `words` start with the command's name. Given `help`, it answers --help with it and exits. */
bool rb_parse_command_line(rb_settings *settings, char *const *words, const char *help,
                           GError **error);

/* The given flags that have the trait, as shell words; NULL if there are none. Interned. */
const char *rb_repeated_flags(const rb_settings *settings, enum rb_flag_trait trait);

/* The name of a given flag that has the trait, or NULL. */
const char *rb_given_flag_with(const rb_settings *settings, enum rb_flag_trait trait);

/* The values of the flags that define results, however they were spelt. Those at their defaults are
 * left out, so that a new flag changes no digest. Interned. */
const char *rb_defining_values(const rb_settings *settings);

#endif
