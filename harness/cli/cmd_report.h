/* What the report command shares with the commands that report their own results. */
#ifndef RB_CLI_CMD_REPORT_H
#define RB_CLI_CMD_REPORT_H

#include "cli/settings.h"

/* Fails unless --baseline is absent or one of the labels, which are interned. */
bool rb_baseline_is_among(const rb_settings *settings, const GPtrArray *labels, GError **error);

/* Writes to `path`, or to stdout if it is NULL. */
bool rb_write_report(const rb_settings *settings, const rb_overview *overview,
                     enum rb_format format, const char *path, GError **error);

#endif
