/* Records and cases hold interned text, which nobody has to free. */
#ifndef RB_BASE_INTERN_H
#define RB_BASE_INTERN_H

#include <glib.h>

/* Equal texts give the same pointer, and NULL gives NULL. */
const char *rb_intern(const char *text);
const char *rb_intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *rb_intern_vprintf(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

/* Frees `text`, which may be NULL. */
const char *rb_intern_taking(char *text);

#endif
