/* Reads a file of limited size, validates its UTF-8 and normalises its line ends. */
#include "input/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "model/limits.h"

static size_t line_of(const char *text, const char *position) {
    size_t line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

char *rb_text_decode(const char *name, const char *bytes, size_t size, GError **error) {
    const char *end = NULL;
    if (!g_utf8_validate_len(bytes, size, &end)) {
        (void)rb_bad_input(error, "%s:%zu: not UTF-8 text; save it as UTF-8", name,
                           line_of(bytes, end));
        return NULL;
    }
    char *text = g_strndup(bytes, size), *to = text;
    const char *from = text + (g_str_has_prefix(text, RB_BYTE_ORDER_MARK) ? 3 : 0);
    for (; *from != '\0'; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return text;
}

/* g_file_get_contents has no limit. */
static bool read_bytes(const char *path, GString *bytes, GError **error) {
    FILE *stream = fopen(path, "rbe");
    if (stream == NULL)
        return rb_bad_input(error, "%s: %s", path, g_strerror(errno));
    char block[1 << 14];
    while (bytes->len <= RB_MAX_TEXT_BYTES && !feof(stream) && !ferror(stream))
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, stream));
    const int cause = ferror(stream) ? errno : 0;
    (void)fclose(stream);
    if (cause != 0)
        return rb_bad_input(error, "%s: %s", path, g_strerror(cause));
    return bytes->len <= RB_MAX_TEXT_BYTES ||
           rb_bad_input(error, "%s: too large: the limit is %d bytes", path, RB_MAX_TEXT_BYTES);
}

char *rb_text_read(const char *path, GError **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    return read_bytes(path, bytes, error) ? rb_text_decode(path, bytes->str, bytes->len, error)
                                          : NULL;
}

const char *rb_text_past_comments(const char *text) {
    while (*text == '#' || g_ascii_isspace(*text))
        text += *text == '#' ? strcspn(text, "\n") : 1;
    return text;
}
