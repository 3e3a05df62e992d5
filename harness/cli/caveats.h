/* The flags that loosen or narrow a verdict, as a run records them and its reports repeat them. */
#ifndef RB_CLI_CAVEATS_H
#define RB_CLI_CAVEATS_H

#include "cli/settings.h"

/* "--tolerance 0.5; --skip-checks scales", interned; NULL if there are none. Thresholds, accepted
 * failures and a plugin's declarations are not among them: the records have those. */
const char *rb_caveats_of(const rb_settings *settings);

/* The caveats of a whole command line; NULL if it has none or cannot be parsed. */
const char *rb_caveats_in(const char *command);

#endif
