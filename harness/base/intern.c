#include "base/intern.h"

const char *rb_intern_taking(char *text) {
    const char *interned = g_intern_string(text);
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
