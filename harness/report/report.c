#include "report/report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "report/formats.h"

bool rb_format_parse(const char *name, enum rb_format *format, GError **error) {
    *format = RB_FORMAT_TABLE;
    return strcmp(name, "table") == 0 || rb_bad_input(error, "unknown format '%s'", name);
}

bool rb_report(const rb_results *results, enum rb_format format, const char *path, GError **error) {
    if (format != RB_FORMAT_TABLE)
        return rb_bad_input(error, "only the table format is available");
    g_autoptr(rb_view) view = rb_view_new(results, false);
    g_autoptr(GString) out = g_string_new(NULL);
    rb_render_table(out, view,
                    path == NULL && g_getenv("NO_COLOR") == NULL &&
                        g_log_writer_supports_color(STDOUT_FILENO));
    if (path != NULL)
        return g_file_set_contents(path, out->str, (gssize)out->len, error);
    fputs(out->str, stdout);
    return true;
}
