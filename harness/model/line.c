/* The syntax of a case line: key=value words, quotes and comments. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "model/limits.h"
#include "model/sweep.h"

/* Unicode's spaces too: lines get pasted from web pages. */
static bool at_space(const char *text) {
    return g_unichar_isspace(g_utf8_get_char(text));
}

static const char *skip_spaces(const char *text) {
    while (at_space(text))
        text = g_utf8_next_char(text);
    return text;
}

static const char *end_of_word(const char *text, const char *stops) {
    while (strchr(stops, *text) == NULL && !at_space(text))
        text = g_utf8_next_char(text);
    return text;
}

static bool at_next_key_or_end(const char *text) {
    return *text == '\0' || *text == '#' || *skip_spaces(end_of_word(text, "=#")) == '=';
}

static const struct rb_key *take_key(const char **cursor, GError **error) {
    const char *end = end_of_word(*cursor, "=#");
    g_autofree char *word = g_strndup(*cursor, (size_t)(end - *cursor));
    const struct rb_key *key = rb_key_find_loosely(word);
    end = skip_spaces(end);
    if (*end != '=') {
        (void)rb_bad_input(error, "'%s' is not a key=value word", rb_excerpt(word).text);
        return NULL;
    }
    if (key == NULL) {
        g_auto(GStrv) spellings = rb_key_spellings();
        (void)rb_bad_input(error, "unknown key '%s'%s 'rnnbench cases --help' lists the keys",
                           rb_excerpt(word).text,
                           rb_suggest(word, (const char *const *)spellings).text);
    }
    *cursor = end + 1;
    return key;
}

static char *take_quoted(const char **cursor, GError **error) {
    const char *start = *cursor + 1, *end = strchr(start, **cursor);
    if (end == NULL) {
        (void)rb_bad_input(error, "no closing quote after %s", rb_excerpt(*cursor).text);
        return NULL;
    }
    *cursor = end + 1 + (end[1] == ',');
    return g_strndup(start, (size_t)(end - start));
}

/* Spaces may follow the '=' and a list's commas. */
static char *take_value(const char **cursor, const struct rb_key *key, GError **error) {
    const bool is_label = key->type == RB_TYPE_LABEL;
    const char *start = skip_spaces(*cursor);
    if (*start == '"' || *start == '\'') {
        *cursor = start;
        return take_quoted(cursor, error);
    }
    if (start != *cursor && at_next_key_or_end(start))
        return g_strdup("");
    /* name=run#2 must not hide the rest of its line. */
    const char *end = end_of_word(start, is_label ? "" : "#");
    while (!is_label && end[-1] == ',' && !at_next_key_or_end(skip_spaces(end)))
        end = end_of_word(skip_spaces(end), "#");
    *cursor = end;
    /* A comma may separate words, as it does Python's keyword arguments. */
    const char *next = skip_spaces(end);
    if (!is_label && end > start && end[-1] == ',' && *next != '\0' && *next != '#')
        end--;
    return g_strndup(start, (size_t)(end - start));
}

bool rb_sweep_read(rb_sweep *sweep, const char *line, GError **error) {
    if (strlen(line) > RB_MAX_LINE_BYTES)
        return rb_bad_input(error, RB_LINE_TOO_LONG, RB_MAX_LINE_BYTES);
    if (!g_utf8_validate(line, -1, NULL))
        return rb_bad_input(error, "'%s' is not UTF-8 text", rb_excerpt(line).text);
    for (const char *at = skip_spaces(line); *at != '\0' && *at != '#'; at = skip_spaces(at)) {
        const struct rb_key *key = take_key(&at, error);
        if (key == NULL)
            return false;
        g_autofree char *value = take_value(&at, key, error);
        if (value == NULL || !rb_sweep_set(sweep, key, value, error))
            return false;
    }
    return true;
}

bool rb_case_parse(const char *line, struct rb_case *c, GError **error) {
    g_auto(rb_sweep) sweep = {0};
    if (!rb_sweep_read(&sweep, line, error) || !rb_sweep_is_complete(&sweep, error))
        return false;
    if (rb_sweep_count(&sweep) != 1)
        return rb_bad_input(error, "'%s' is a sweep, not one case", rb_excerpt(line).text);
    *c = rb_sweep_case(&sweep, 0);
    return rb_case_validate(c, error);
}
