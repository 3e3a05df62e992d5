/* Ranks the valid words by their edit distance from a mistyped one. */
#include "base/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { COMPARED_BYTES = 64, EXCERPT_CHARACTERS = 60 };
enum {
    LETTERS_FOR_ONE_EDIT = 3,
    LETTERS_FOR_TWO_EDITS = 7,
    SHORTEST_ABBREVIATION = 3,
    MOST_SUGGESTIONS = 3
};

#define FAR SIZE_MAX

static bool same_letter(char a, char b) {
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

size_t rb_edit_distance(const char *a, const char *b) {
    const size_t rows = strnlen(a, COMPARED_BYTES), columns = strnlen(b, COMPARED_BYTES);
    size_t cost[COMPARED_BYTES + 1][COMPARED_BYTES + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

/* Whether the word abbreviates the choice, as 'rnn' does rnn_tanh and 'lstm' VANILLA_LSTM. */
static bool abbreviates(const char *word, const char *choice) {
    const size_t length = strlen(word), whole = strlen(choice);
    if (length < SHORTEST_ABBREVIATION || length >= whole)
        return false;
    const char *ending = choice + whole - length;
    return g_ascii_strncasecmp(word, choice, length) == 0 ||
           (ending[-1] == '_' && g_ascii_strcasecmp(word, ending) == 0);
}

/* An abbreviation ranks between one edit and two. */
static size_t remoteness(const char *word, const char *choice) {
    const size_t edits = rb_edit_distance(word, choice);
    const size_t letters = MAX(strlen(word), strlen(choice));
    if (edits > 1 && abbreviates(word, choice))
        return 3;
    const bool is_near = edits == 0 || (edits == 1 && letters >= LETTERS_FOR_ONE_EDIT) ||
                         (edits == 2 && letters >= LETTERS_FOR_TWO_EDITS);
    return is_near ? 2 * edits : FAR;
}

struct rb_suggestion rb_suggest(const char *word, const char *const *choices) {
    size_t least = FAR;
    for (size_t i = 0; choices[i] != NULL; i++) {
        const size_t score = remoteness(word, choices[i]);
        least = MIN(least, score);
    }
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; least != FAR && choices[i] != NULL && count < MOST_SUGGESTIONS; i++)
        if (remoteness(word, choices[i]) == least)
            g_string_append_printf(names, "%s'%s'", count++ > 0 ? " or " : "",
                                   rb_excerpt(choices[i]).text);
    struct rb_suggestion suggestion = {"."};
    if (count > 0)
        g_snprintf(suggestion.text, sizeof suggestion.text, "; did you mean %s?", names->str);
    return suggestion;
}

struct rb_excerpt rb_excerpt(const char *text) {
    struct rb_excerpt excerpt = {{0}};
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, sizeof excerpt.text));
    const char *from = valid;
    char *to = excerpt.text;
    for (size_t i = 0; *from != '\0' && i < EXCERPT_CHARACTERS; i++) {
        const gunichar character = g_utf8_get_char(from);
        to += g_unichar_to_utf8(g_unichar_iscntrl(character) ? '?' : character, to);
        from = g_utf8_next_char(from);
    }
    if (*from != '\0')
        memcpy(to, "...", sizeof "...");
    return excerpt;
}
