#include "base/intern.h"

/* Not g_intern_string, whose memory grows with the square of the number of texts. */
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
