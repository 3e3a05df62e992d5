#ifndef RB_BASE_PERCENT_H
#define RB_BASE_PERCENT_H

#include <glib.h>
#include <stdbool.h>

/* "3%" or "3" is 0.03. For flags and case keys alike. */
bool rb_percent_parse(const char *text, double *fraction, GError **error);

#endif
