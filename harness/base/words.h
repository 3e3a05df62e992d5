/* Lists of words that end with NULL, such as a command's arguments. */
#ifndef RB_BASE_WORDS_H
#define RB_BASE_WORDS_H

#include <glib.h>

#define RB_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* GLib's own, g_strv_builder_addv, is newer than 2.68. */
static inline void rb_add_words(GStrvBuilder *builder, const char *const *words) {
    for (; *words != NULL; words++)
        g_strv_builder_add(builder, *words);
}

#endif
