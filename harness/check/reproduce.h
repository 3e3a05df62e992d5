/* Shell commands that run a case again. */
#ifndef RB_CHECK_REPRODUCE_H
#define RB_CHECK_REPRODUCE_H

#include "check/settings.h"
#include "host/plugin.h"
#include "model/case.h"

/* An interned shell command that runs the case again, with those checks if there are any.
 * Without a case, it ends where the case would stand. */
const char *rb_reproducer(const char *verb, const struct rb_check_settings *settings,
                          const struct rb_plugin *plugin, uint32_t threads, rb_check_set checks,
                          const struct rb_case *c);

/* Adds a space and the word, in quotes if a shell would not take it as it is. */
void rb_append_shell_word(GString *command, const char *word);

/* The running command, from its words after the program's name. Interned. */
const char *rb_command_text(char *const *words);

#endif
