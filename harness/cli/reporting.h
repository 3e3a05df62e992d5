/* From records and flags to reports. */
#ifndef RB_CLI_REPORTING_H
#define RB_CLI_REPORTING_H

#include "cli/settings.h"

/* Reads the files and folders among the arguments, and takes the key=value words as a filter. */
rb_results *rb_read_reported_results(rb_settings *settings, rb_filter *filter, GError **error);

/* The overview that report and plot show. It warns on stderr of anything that is incomplete. */
rb_overview *rb_stored_overview(const rb_settings *settings, const rb_results *results,
                                const rb_filter *filter, GError **error);

/* Fails unless --baseline is absent or one of the labels, which are interned. */
bool rb_baseline_is_among(const rb_settings *settings, const GPtrArray *labels, GError **error);

/* Writes to `path`, or to stdout if it is NULL. */
bool rb_write_report(const rb_settings *settings, const rb_overview *overview,
                     enum rb_format format, const char *path, GError **error);

#endif
