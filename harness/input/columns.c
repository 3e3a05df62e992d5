/* Matches a table's headers to case keys, by their exact names and then by guessing. */
#include "input/columns.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "input/foreign_columns.h"
#include "input/modifiers.h"

enum { KEYS_IN_A_HEADER = 2, GUESSES_IN_A_HEADER = 3, LONGEST_HEADER = 100, SHORTEST_TYPO = 5 };

/* A header with one of these words holds an outcome or a reference, as 'ms per batch' does. */
#define OUTCOME_WORDS                                                                              \
    "ms us usec msec ns sec secs seconds latency throughput per flops gflops tflops bytes kb kib " \
    "gb gib mib loss error rate total percent file path id index idx fail norm"
#define COUNT_WORDS "num number no nr n nb of max"
#define SIZE_WORDS "size sizes sz dim dims dimension width count len length"
#define SWITCH_WORDS "is use with has"

static bool starts_a_word(const char *text, const char *at) {
    return at > text && g_ascii_isupper(*at) && g_ascii_islower(at[-1]);
}

char *rb_column_name(const char *header) {
    GString *name = g_string_new(NULL);
    bool after_gap = false;
    for (const char *at = header; *at != '\0' && name->len < LONGEST_HEADER;
         at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (!g_unichar_isalnum(character)) {
            after_gap = true;
            continue;
        }
        if (name->len > 0 && (after_gap || starts_a_word(header, at)))
            g_string_append_c(name, '_');
        g_string_append_unichar(name, g_unichar_tolower(character));
        after_gap = false;
    }
    return g_string_free(name, FALSE);
}

static bool holds_outcomes(const char *header, const char *name) {
    g_auto(GStrv) words = g_strsplit(name, "_", -1);
    for (size_t i = 0; words[i] != NULL; i++)
        if (rb_spells(OUTCOME_WORDS, words[i]))
            return true;
    return strchr(header, '%') != NULL || strstr(header, "MB)") != NULL;
}

static char *without_words(const char *name, const char *first, const char *last) {
    g_auto(GStrv) words = g_strsplit(name, "_", -1);
    size_t begin = 0, end = g_strv_length(words);
    while (begin + 1 < end && rb_spells(first, words[begin]))
        begin++;
    while (begin + 1 < end && rb_spells(last, words[end - 1]))
        g_clear_pointer(&words[--end], g_free);
    return g_strjoinv("_", words + begin);
}

/* These keys are never guessed: 'grad_clip', 'Clip (s)' and 'output_activation' mean other
 * things. */
static bool needs_exact_name(const struct rb_key *key) {
    return key->subject == RB_ABOUT_ACTIVATIONS;
}

/* The key of 'N', 'Hidden size (H)', '# layers', 'No. of layers', 'proj width' or 'with_bias'. */
static const struct rb_key *guess_key(const char *header) {
    g_autofree char *whole = rb_column_name(header);
    g_autofree char *before_bracket = g_strndup(header, strcspn(header, "(["));
    g_autofree char *name = rb_column_name(before_bracket);
    const struct rb_key *key = rb_key_find_loosely(name);
    if (key != NULL && key->type == RB_TYPE_PERCENT)
        return key;
    if (holds_outcomes(header, whole) || g_str_has_suffix(header, "#"))
        return NULL;
    if (key != NULL)
        return key;
    g_autofree char *size = without_words(name, COUNT_WORDS, SIZE_WORDS);
    key = rb_key_find_loosely(size);
    if (key != NULL && key->type == RB_TYPE_SIZE)
        return key;
    g_autofree char *option = without_words(name, SWITCH_WORDS, "");
    return rb_key_find(option);
}

/* The first key without a column that the name has among its words, as in 'enc_layers'. */
static const struct rb_key *suspect_key(const char *name, const bool *present) {
    for (const char *start = name; *start != '\0'; start += *start == '_') {
        const char *end = start + strcspn(start, "_");
        const char *next_end = *end == '_' ? end + 1 + strcspn(end + 1, "_") : end;
        g_autofree char *pair = g_strndup(start, (size_t)(next_end - start));
        g_autofree char *word = g_strndup(start, (size_t)(end - start));
        const struct rb_key *key = rb_key_find(pair);
        key = key != NULL ? key : rb_key_find(word);
        if (key != NULL && !present[key->index] && key->index < RB_KEY_NAME &&
            !needs_exact_name(key))
            return key;
        start = end;
    }
    return NULL;
}

bool rb_is_header(const GPtrArray *cells) {
    bool guessed[RB_KEY_COUNT] = {false};
    size_t keys = 0, guesses = 0;
    for (size_t i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        if (*cell == '\0' || g_ascii_isdigit(*cell) || strlen(cell) > LONGEST_HEADER)
            continue;
        const struct rb_key *key = rb_key_find(cell);
        keys += key != NULL;
        key = key != NULL ? key : guess_key(cell);
        if (key != NULL && !guessed[key->index]) {
            guessed[key->index] = true;
            guesses++;
        }
    }
    return keys >= KEYS_IN_A_HEADER || guesses >= GUESSES_IN_A_HEADER;
}

bool rb_some_mode_has(const rb_sweep *sweep, enum rb_key_index option) {
    const GArray *modes = sweep->values[RB_KEY_MODE];
    for (size_t i = 0; i < modes->len; i++)
        if (!rb_mode_lacks((enum rb_mode)g_array_index(modes, struct rb_value, i).number, option))
            return true;
    return false;
}

static void clear_column(void *pointer) {
    struct rb_column *column = pointer;
    g_free(column->header);
    g_free(column->name);
}

static struct rb_column named_column(const char *header, bool *present) {
    struct rb_column column = {.header = g_strdup(header), .name = rb_column_name(header)};
    const struct rb_key *key = rb_key_find(header);
    if (key != NULL && !(key->type == RB_TYPE_LABEL && present[key->index])) {
        column.use = RB_COLUMN_KEY;
        column.key = key;
        present[key->index] = true;
    } else if (rb_is_foreign_column(column.name)) {
        column.use = RB_COLUMN_FOREIGN;
    } else if (rb_is_modifier(column.name)) {
        column.use = RB_COLUMN_MODIFIER;
    }
    return column;
}

/* If there are both 'model' and 'type', both are read: only their cells tell which is the mode. */
static void guess_columns(GArray *columns, bool *present) {
    size_t guesses[RB_KEY_COUNT] = {0};
    for (size_t i = 0; i < columns->len; i++) {
        struct rb_column *column = rb_column_at(columns, i);
        const struct rb_key *key =
            column->use == RB_COLUMN_IGNORED ? guess_key(column->header) : NULL;
        if (key != NULL && !present[key->index] && !needs_exact_name(key)) {
            column->use = RB_COLUMN_GUESSED;
            column->key = key;
            guesses[key->index]++;
        }
    }
    for (size_t i = 0; i < columns->len; i++) {
        struct rb_column *column = rb_column_at(columns, i);
        if (column->use == RB_COLUMN_GUESSED) {
            column->has_rival = guesses[column->key->index] > 1;
            present[column->key->index] = true;
        }
    }
}

/* Refuses a misspelt key, since ignoring 'bacth' would run every row at the default batch. */
static bool check_spelling(const char *header, GStrv spellings, const bool *present,
                           GError **error) {
    for (size_t i = 0; spellings[i] != NULL; i++) {
        const size_t length = strlen(spellings[i]);
        if (length < SHORTEST_TYPO || strlen(header) > length + 1 ||
            rb_edit_distance(header, spellings[i]) != 1)
            continue;
        const struct rb_key *key = rb_key_find(spellings[i]);
        if (!present[key->index] && key->type != RB_TYPE_LABEL)
            return rb_bad_input(error, "unknown column '%s'; did you mean '%s'? If not, rename it",
                                rb_excerpt(header).text, spellings[i]);
    }
    return true;
}

static bool check_ignored(GArray *columns, const bool *present, GError **error) {
    g_auto(GStrv) spellings = rb_key_spellings();
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (size_t i = 0; i < columns->len; i++) {
        struct rb_column *column = rb_column_at(columns, i);
        if (column->use != RB_COLUMN_IGNORED || *column->header == '\0')
            continue;
        column->passed_over = true;
        if (!check_spelling(column->header, spellings, present, error))
            return false;
        if (!holds_outcomes(column->header, column->name) && strstr(column->name, "time") == NULL)
            column->key = suspect_key(column->name, present);
        if (column->key != NULL)
            column->use = RB_COLUMN_SUSPECT;
        g_string_append_printf(ignored, "%s'%s'", ignored->len > 0 ? ", " : "",
                               rb_excerpt(column->header).text);
    }
    for (enum rb_key_index i = 0; i < RB_KEY_COUNT; i++)
        if (rb_key_at(i)->required && !present[i])
            return rb_bad_input(error, "no column for %s%s%s", rb_key_name(rb_key_at(i)).text,
                                ignored->len > 0 ? "; these are not keys: " : "", ignored->str);
    return true;
}

GArray *rb_columns_identify(const GPtrArray *headers, GError **error) {
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(struct rb_column));
    g_array_set_clear_func(columns, clear_column);
    bool present[RB_KEY_COUNT] = {false};
    for (size_t i = 0; i < headers->len; i++) {
        const struct rb_column column = named_column(headers->pdata[i], present);
        g_array_append_val(columns, column);
    }
    guess_columns(columns, present);
    return check_ignored(columns, present, error) ? g_steal_pointer(&columns) : NULL;
}
