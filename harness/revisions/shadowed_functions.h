/* Finds a function of a plugin's own that never runs. A worker has loaded libc and libm before the
 * plugin, so the loader prefers their function of that name, as a program linked with the plugin
 * would not. */
#ifndef RB_REVISIONS_SHADOWED_FUNCTIONS_H
#define RB_REVISIONS_SHADOWED_FUNCTIONS_H

#include <glib.h>
#include <stdbool.h>

/* There is no verdict if one of these paths defines such a function, and one of them calls it. */
bool rb_require_own_functions(const char *label, const GPtrArray *libraries, GError **error);

#endif
