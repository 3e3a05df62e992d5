#ifndef RB_CLI_FLAGS_H
#define RB_CLI_FLAGS_H

#include <glib.h>
#include <stdbool.h>

/* Flags for a GOptionEntry table. Text is taken as bytes, so that it survives any locale. */
#define RB_FLAG(name, type, target, value, help)                                                   \
    { name, 0, 0, G_OPTION_ARG_##type, target, help, value }
#define RB_TEXT_FLAG(name, target, value, help) RB_FLAG(name, FILENAME, target, value, help)
#define RB_LIST_FLAG(name, target, value, help) RB_FLAG(name, FILENAME_ARRAY, target, value, help)
#define RB_SWITCH(name, target, help) RB_FLAG(name, NONE, target, NULL, help)

/* Parses a command's words against a NULL-terminated list of flag tables and answers --help. Gives
 * the words that are not flags, possibly none, or NULL after an error. Free them. */
GStrv rb_parse_flags(char **words, const char *usage, const GOptionEntry *const *tables,
                     GError **error);

#endif
