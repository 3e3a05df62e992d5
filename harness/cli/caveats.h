/* The flags that loosen or narrow a verdict, as a run records them and its reports repeat them. */
#ifndef RB_CLI_CAVEATS_H
#define RB_CLI_CAVEATS_H

#include "cli/settings.h"

/* "--tolerance 0.5; --skip-checks scales", interned; NULL if there are none. Thresholds, accepted
 * failures and a plugin's declarations are not among them: the records have those. */
const char *rb_caveats_of(const rb_settings *settings);

/* Gives the runs of an earlier release theirs, from their commands. */
void rb_recover_caveats(rb_results *results);

#endif
