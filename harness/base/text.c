/* The table of interned strings, and helpers that join, shorten and escape text. */
#include "base/text.h"

#include "base/units.h"

/* g_intern_string is avoided because its memory grows with the square of the number of texts. */
const char *rb_intern(const char *text) {
    static GMutex lock;
    static GStringChunk *texts;
    g_mutex_lock(&lock);
    if (texts == NULL)
        texts = g_string_chunk_new(1 << 16);
    const char *interned = text != NULL ? g_string_chunk_insert_const(texts, text) : NULL;
    g_mutex_unlock(&lock);
    return interned;
}

const char *rb_intern_taking(char *text) {
    const char *interned = rb_intern(text);
    g_free(text);
    return interned;
}

const char *rb_intern_vprintf(const char *format, va_list arguments) {
    return rb_intern_taking(g_strdup_vprintf(format, arguments));
}

const char *rb_intern_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = rb_intern_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

const char *rb_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text != NULL ? text : "", -1);
    g_autoptr(GString) printable = g_string_new(NULL);
    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (c == '\n' || c == '\t')
            g_string_append(printable, c == '\n' ? "\\n" : "\\t");
        else if (g_unichar_isprint(c))
            g_string_append_unichar(printable, c);
        else
            g_string_append_printf(printable, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
    }
    return rb_intern(printable->str);
}

const char *rb_shortened(const char *text, size_t most) {
    const glong length = g_utf8_strlen(text, -1), kept = (glong)most - 3;
    if (length <= (glong)most)
        return rb_intern(text);
    return rb_intern_printf("%.*s...%s",
                            (int)(g_utf8_offset_to_pointer(text, kept - kept / 2) - text), text,
                            g_utf8_offset_to_pointer(text, length - kept / 2));
}

const char *rb_joined(const char *first, const char *separator, const char *second) {
    first = first != NULL ? first : "";
    second = second != NULL ? second : "";
    return rb_intern_printf("%s%s%s", first, *first != '\0' && *second != '\0' ? separator : "",
                            second);
}

const char *rb_three_digits(double value, const char *suffix) {
    return value > 0 ? rb_intern_printf("%.*f%s", rb_decimals_for(value), value, suffix) : NULL;
}

const char *rb_counted(size_t count, const char *noun) {
    return rb_intern_printf("%zu %s%s", count, noun, count == 1 ? "" : "s");
}
