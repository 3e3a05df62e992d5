/* Text files, as the readers of cases get them. */
#ifndef RB_INPUT_TEXT_H
#define RB_INPUT_TEXT_H

#include <glib.h>

/* Refuses what is not UTF-8. The result has '\n' between lines and no byte-order mark. `name` is
 * for messages. Free it. */
char *rb_text_decode(const char *name, const char *bytes, size_t size, GError **error);

/* Reads and decodes a file or pipe of up to RB_MAX_TEXT_BYTES. */
char *rb_text_read(const char *path, GError **error);

/* Where the first line starts that is neither blank nor a # comment. */
const char *rb_text_past_comments(const char *text);

#endif
