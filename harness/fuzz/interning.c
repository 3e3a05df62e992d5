/* GLib abandons its table of interned strings each time that grows, on purpose, and LeakSanitizer
 * reports it. The targets link with --wrap=g_intern_string and keep their strings here instead. */
#include <glib.h>

const char *fuzz_intern(const char *text) __asm__("__wrap_g_intern_string");

const char *fuzz_intern(const char *text) {
    static GStringChunk *strings;
    if (strings == NULL)
        strings = g_string_chunk_new(1 << 16);
    return text != NULL ? g_string_chunk_insert_const(strings, text) : NULL;
}
