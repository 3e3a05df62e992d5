/* A .cases file: a sweep on each line. */
#include <string.h>

#include "input/readers.h"
#include "input/text.h"

static bool add_line(rb_collector *collector, const char *line, GError **error) {
    g_auto(rb_sweep) sweep = {0};
    return rb_sweep_read(&sweep, line, error) &&
           (rb_sweep_is_empty(&sweep) || rb_collector_add_sweep(collector, &sweep, error));
}

bool rb_read_case_lines(rb_collector *collector, const char *path, const char *text,
                        GError **error) {
    for (size_t number = 1; *text != '\0'; number++) {
        const size_t length = strcspn(text, "\n");
        g_autofree char *line = g_strndup(text, length);
        if (!add_line(collector, line, error)) {
            g_prefix_error(error, "%s:%zu: ", path, number);
            return false;
        }
        text += length + (text[length] == '\n');
    }
    return true;
}

bool rb_starts_as_case_lines(const char *text) {
    return g_regex_match_simple("\\A\\w[\\w-]*+\\s*+=", rb_text_past_comments(text), 0, 0);
}
