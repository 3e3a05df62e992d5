/* Parses a file line by line, and tells a torn last line from a corrupt one. */
#include "store/jsonl.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

#define MAX_LINE_BYTES ((size_t)RB_MAX_RECORD_MIB << 20)

/* Reads up to a newline, and says whether one came. Unlike getline, it stops past the limit. */
static bool read_line(FILE *file, GString *line) {
    g_string_truncate(line, 0);
    for (int c = 0; line->len <= MAX_LINE_BYTES && (c = getc_unlocked(file)) != EOF;) {
        if (c == '\n')
            return true;
        g_string_append_c(line, (char)c);
    }
    return false;
}

/* A write that was cut leaves the start of an object; a power cut may leave zeros. */
static bool is_torn(FILE *file, const GString *line, bool ended, const json_error_t *cause) {
    if (line->str[0] != '{' && line->str[0] != '\0')
        return false;
    return !ended ||
           (json_error_code(cause) == json_error_premature_end_of_input && getc(file) == EOF);
}

bool rb_jsonl_read(const char *path, rb_jsonl_visitor *visit, void *context,
                   struct rb_jsonl_end *end, GError **error) {
    *end = (struct rb_jsonl_end){0};
    g_autoptr(FILE) file = fopen(path, "re");
    if (file == NULL)
        return rb_bad_input(error, "cannot read %s: %s", path, g_strerror(errno));

    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t number = 1; !feof(file); number++) {
        const bool ended = read_line(file, line);
        if (ferror(file))
            return rb_bad_input(error, "cannot read %s: %s", path, g_strerror(errno));
        if (line->len > MAX_LINE_BYTES)
            return rb_bad_input(error, "%s:%zu: the line is longer than the limit of %d MiB", path,
                                number, RB_MAX_RECORD_MIB);
        const off_t bytes = (off_t)line->len + ended;
        /* An editor may add a byte-order mark, and joining files leaves it on any line. */
        if (g_str_has_prefix(line->str, RB_BYTE_ORDER_MARK))
            g_string_erase(line, 0, strlen(RB_BYTE_ORDER_MARK));
        if (strspn(line->str, " \t\r") < line->len) {
            json_error_t cause;
            g_autoptr(json_t) object = json_loadb(line->str, line->len, 0, &cause);
            if (object == NULL && is_torn(file, line, ended, &cause)) {
                end->torn_line = number;
                return true;
            }
            if (!json_is_object(object))
                return rb_bad_input(error, "%s:%zu: not a record of a result file: %s", path,
                                    number, object == NULL ? cause.text : "expected an object");
            if (visit != NULL && !visit(object, context, error)) {
                g_prefix_error(error, "%s:%zu: ", path, number);
                return false;
            }
        }
        end->intact_bytes += bytes;
        end->lacks_newline = !ended && line->len > 0;
    }
    return true;
}
