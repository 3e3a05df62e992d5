/* Picks the renderer for a format, and writes its output to a file or to stdout. */
#include "report/report.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/suggest.h"
#include "report/formats.h"

/* In the order of enum rb_format. */
static const char *const names[] = {"table", "html", "md", "csv", "junit", "gbench", NULL};
static const char *const extensions[] = {".txt", ".html", ".md", ".csv", ".xml", ".json", NULL};

bool rb_format_parse(const char *name, enum rb_format *format, GError **error) {
    for (*format = 0; names[*format] != NULL; ++*format) {
        if (strcmp(name, names[*format]) == 0)
            return true;
    }
    return rb_bad_input(error, "unknown format '%s'%s Use " RB_FORMAT_NAMES, rb_excerpt(name).text,
                        rb_suggest(name, names).text);
}

bool rb_format_of_path(const char *path, enum rb_format *format, GError **error) {
    for (*format = 0; extensions[*format] != NULL; ++*format) {
        if (g_str_has_suffix(path, extensions[*format]))
            return true;
    }
    return rb_bad_input(error, "the name %s tells no format; add --format " RB_FORMAT_NAMES, path);
}

static bool holds_records(const char *path) {
    g_autoptr(rb_results) results = rb_results_new();
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        (void)rb_results_read(results, path, NULL);
    return results->runs->len > 0;
}

static bool write_text(const char *path, const GString *text, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return rb_system_failure(error, "cannot create %s: %s", folder, g_strerror(errno));
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return g_file_set_contents(path, text->str, (gssize)text->len, error);

    /* Writes in place, since renaming would replace a link or a device, such as /dev/stdout. */
    FILE *file = fopen(path, "we");
    const bool written = file != NULL && fputs(text->str, file) >= 0;
    if (file == NULL || fclose(file) != 0 || !written)
        return rb_system_failure(error, "cannot write %s: %s", path, g_strerror(errno));
    return true;
}

bool rb_report(const rb_overview *overview, struct rb_report_style style, const char *path,
               GError **error) {
    if (path != NULL && holds_records(path))
        return rb_bad_input(error, "%s is a result file, and a report never replaces one", path);
    g_autoptr(GString) out = g_string_new(NULL);
    switch (style.format) {
    case RB_FORMAT_TABLE:
        rb_render_table(out, overview, style.details,
                        path == NULL && g_getenv("NO_COLOR") == NULL &&
                            g_log_writer_supports_color(STDOUT_FILENO));
        break;
    case RB_FORMAT_HTML:
        rb_render_html(out, overview, style.images);
        break;
    case RB_FORMAT_MARKDOWN:
        rb_render_markdown(out, overview);
        break;
    case RB_FORMAT_CSV:
        rb_render_csv(out, overview);
        break;
    case RB_FORMAT_JUNIT:
        rb_render_junit(out, overview);
        break;
    case RB_FORMAT_GBENCH:
        rb_render_gbench(out, overview);
        break;
    }
    if (path != NULL)
        return write_text(path, out, error);
    fputs(out->str, stdout);
    return true;
}
