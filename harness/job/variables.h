/* The environment variables that a sweep ran under, so that --resume does not mix the results of
 * two settings. */
#ifndef RB_JOB_VARIABLES_H
#define RB_JOB_VARIABLES_H

#include "host/plugin.h"

/* "NAME:DIGEST" for each that could be a kernel's setting, with spaces between. Interned. */
const char *rb_describe_variables(void);

/* Of two such descriptions, a variable in which they differ and that the implementation's code
 * names; or NULL. `tree` is the folder that it was built in, or NULL. */
const char *rb_changed_variable(const char *before, const char *now,
                                const struct rb_impl_record *impl, const char *tree);

#endif
