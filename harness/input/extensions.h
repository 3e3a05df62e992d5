/* What a file's name says about it. */
#ifndef RB_INPUT_EXTENSIONS_H
#define RB_INPUT_EXTENSIONS_H

#include <stdbool.h>

/* `extensions` are in lower case, without dots and with spaces between them. */
bool rb_has_extension(const char *path, const char *extensions);

/* What to do with a file of a format that is mistaken for cases, such as .xlsx. Else NULL. */
const char *rb_advice_on_other_format(const char *path);

#endif
