/* Interned text, which needs no freeing and compares with ==, and small operations on it. */
#ifndef RB_BASE_TEXT_H
#define RB_BASE_TEXT_H

#include <glib.h>

/* All results are interned. Records and cases hold only such text. */

/* Equal texts give the same pointer, and NULL gives NULL. */
const char *rb_intern(const char *text);
const char *rb_intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *rb_intern_vprintf(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

/* Interns `text`, which may be NULL, and frees it. */
const char *rb_intern_taking(char *text);

/* Valid UTF-8 on one line, with control characters spelled out as in C. NULL gives "". */
const char *rb_printable(const char *text);

/* At most that many characters, the middle of a longer text giving way to "...". */
const char *rb_shortened(const char *text, size_t most);

/* Both with the separator between, or the one that is not NULL or empty. */
const char *rb_joined(const char *first, const char *separator, const char *second);

/* A figure and its suffix, or NULL unless it is above 0. */
const char *rb_three_digits(double value, const char *suffix);

/* "1 case", "2 cases" */
const char *rb_counted(size_t count, const char *noun);

/* Some editors put this at the start of a UTF-8 file. */
#define RB_BYTE_ORDER_MARK "\xef\xbb\xbf"

#endif
