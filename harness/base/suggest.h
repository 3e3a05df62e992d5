/* What to tell a user who mistyped a word. */
#ifndef RB_BASE_SUGGEST_H
#define RB_BASE_SUGGEST_H

#include <stddef.h>

/* The insertions, deletions, replacements and swaps between two words. It ignores letter case and
 * all but the first 64 bytes. */
size_t rb_edit_distance(const char *a, const char *b);

struct rb_suggestion {
    char text[1024];
};

/* Ends a message's sentence: "; did you mean 'a' or 'b'?" with those of the NULL-terminated choices
 * that the word misspells or abbreviates, or "." if none is that near. */
struct rb_suggestion rb_suggest(const char *word, const char *const *choices);

struct rb_excerpt {
    char text[4 * 60 + sizeof "..."];
};

/* The start of a user's text, fit for a message: valid UTF-8 without control characters. */
struct rb_excerpt rb_excerpt(const char *text);

#endif
