/* The flags of a command as its --help lists them: by purpose, with the common ones first. */
#ifndef RB_CLI_HELP_H
#define RB_CLI_HELP_H

#include "cli/flag.h"

char *rb_flags_help(enum rb_verb verb);

#endif
