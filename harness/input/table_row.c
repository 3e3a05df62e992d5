/* Undoes a spreadsheet's formatting of a row's cells, and sets the keys of a sweep from them. */
#include "input/table_row.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "input/foreign_columns.h"
#include "input/modifiers.h"
#include "model/values.h"

/* Whether the cell is ambiguous like 1,760: a list of two, or one number with a separator. */
static bool looks_grouped(const char *cell) {
    size_t digits = strspn(cell, "0123456789");
    if (digits == 0 || digits > 3 || cell[digits] != ',')
        return false;
    do {
        cell += digits + 1;
        digits = strspn(cell, "0123456789");
    } while (digits == 3 && cell[digits] == ',');
    return digits == 3 && cell[digits] == '\0';
}

/* A column of numbers with gaps gets saved as 512.0. But 1.000 may be a thousand. */
static void drop_zero_decimals(char *cell) {
    char *point = cell + strspn(cell, "0123456789");
    if (point > cell && g_strv_contains((const char *[]){".0", ".00", ",00", NULL}, point))
        *point = '\0';
}

/* 5.12E+02 is 512, but 1.02E+03 may be what is left of 1024: every digit has to be there. */
static const char *without_exponent(const char *cell) {
    const char *exponent = strchr(cell, '+');
    if (exponent == NULL ||
        !g_regex_match_simple("^\\d(\\.\\d+)?e\\+\\d\\d?$", cell, G_REGEX_CASELESS, 0))
        return cell;
    const size_t decimals = cell[1] == '.' ? strspn(cell + 2, G_CSET_DIGITS) : 0;
    const double value = g_ascii_strtod(cell, NULL);
    return decimals >= g_ascii_strtoull(exponent, NULL, 10) && value == floor(value)
               ? rb_intern_printf("%.0f", value)
               : cell;
}

/* French and Swiss spreadsheets group digits with marks that cannot separate a list. */
static char *without_grouping(const char *cell) {
    GString *text = g_string_new(cell);
    if (!g_str_is_ascii(cell) &&
        g_regex_match_simple("^\\d{1,3}([\u00a0\u202f\u2019]\\d{3})+$", cell, 0, 0)) {
        g_string_truncate(text, 0);
        for (; *cell != '\0'; cell++)
            if (g_ascii_isdigit(*cell))
                g_string_append_c(text, *cell);
    }
    return g_string_free(text, FALSE);
}

/* Whether the cell says "none", for keys where that has one meaning. A batch of NA is unknown. */
static bool says_none(const struct rb_key *key, const char *cell) {
    const bool may_be_absent = key->index == RB_KEY_PROJ || key->index == RB_KEY_PEEPHOLE ||
                               key->subject == RB_ABOUT_ACTIVATIONS || key->type == RB_TYPE_PERCENT;
    return may_be_absent && rb_spells(RB_NONE_SPELLINGS, cell);
}

static GArray *values_of(const struct rb_key *key, const char *cell, GError **error) {
    if (key->type == RB_TYPE_SIZE && looks_grouped(cell)) {
        (void)rb_bad_input(error,
                           "%s '%s' is ambiguous: write a number without thousands separators, "
                           "or a list with a space after each comma",
                           rb_key_name(key).text, rb_excerpt(cell).text);
        return NULL;
    }
    if (key->type == RB_TYPE_BOUND && g_regex_match_simple("\\d,\\d", cell, 0, 0)) {
        (void)rb_bad_input(error,
                           "%s '%s' is ambiguous: write a number with a decimal point, or a list "
                           "with a space after each comma",
                           rb_key_name(key).text, rb_excerpt(cell).text);
        return NULL;
    }
    if (key->type == RB_TYPE_LABEL)
        return rb_values_parse(key, cell, error);
    g_autofree char *number = without_grouping(cell);
    if (key->type == RB_TYPE_PERCENT)
        g_strdelimit(number, ",", '.');
    drop_zero_decimals(number);
    return rb_values_parse(key, without_exponent(number), error);
}

static bool is_value(const struct rb_key *key, const char *cell) {
    g_autoptr(GArray) values = values_of(key, cell, NULL);
    return values != NULL;
}

static bool is_value_of_any_key(const char *cell) {
    for (enum rb_key_index i = 0; i < RB_KEY_NAME; i++)
        if (is_value(rb_key_at(i), cell))
            return true;
    return false;
}

static bool same_values(const GArray *a, const GArray *b) {
    if (a->len != b->len)
        return false;
    for (size_t i = 0; i < a->len; i++) {
        const struct rb_value *left = &g_array_index(a, struct rb_value, i);
        const struct rb_value *right = &g_array_index(b, struct rb_value, i);
        if (left->number != right->number || left->text != right->text ||
            left->fraction != right->fraction)
            return false;
    }
    return true;
}

/* Two columns may give one key, as long as they agree. */
static bool set_key(rb_sweep *sweep, const struct rb_column *column, const char *cell,
                    GError **error) {
    g_autoptr(GArray) values = values_of(column->key, cell, error);
    if (values == NULL) {
        if (column->use == RB_COLUMN_GUESSED)
            g_prefix_error(error, "column '%s': ", rb_excerpt(column->header).text);
        return false;
    }
    GArray **given = &sweep->values[column->key->index];
    if (*given == NULL) {
        *given = g_steal_pointer(&values);
        return true;
    }
    return same_values(*given, values) ||
           rb_bad_input(error, "column '%s' gives %s a second time, with another value",
                        rb_excerpt(column->header).text,
                        rb_key_name(rb_key_at(column->key->index)).text);
}

/* Whether a guess was plainly wrong: 'DeepSpeech' under 'model' when 'type' has the mode, 'mfcc'
 * under 'features', or a time under 'training'. */
static bool is_something_else(const struct rb_column *column, const char *cell) {
    if (column->use != RB_COLUMN_GUESSED || is_value(column->key, cell))
        return false;
    if (column->key->required && !column->has_rival)
        return false;
    const bool is_number = g_ascii_isdigit(*cell);
    if (column->key->type == RB_TYPE_SIZE)
        return !is_number;
    return column->key->required || (is_number && column->key->type == RB_TYPE_CHOICE);
}

static bool check_suspect(const struct rb_column *column, const char *cell, GError **error) {
    g_autoptr(GArray) values = values_of(column->key, cell, NULL);
    if (values == NULL || (values->len == 1 &&
                           g_array_index(values, struct rb_value, 0).number == column->key->preset))
        return true;
    const struct rb_word name = rb_key_name(column->key);
    return rb_bad_input(error,
                        "column '%s' looks as if it sets %s; name it '%s' if it does, and else "
                        "rename it or add that column",
                        rb_excerpt(column->header).text, name.text, name.text);
}

/* Before the first header stand row numbers, as pandas and R write them. Elsewhere a remark can
 * be passed over, but a value may have been meant, or pushed there by an unquoted separator. */
static bool check_unnamed(size_t index, bool before_first_header, const char *cell,
                          GError **error) {
    return before_first_header || !(g_ascii_isdigit(*cell) || is_value_of_any_key(cell)) ||
           rb_bad_input(error,
                        "'%s' lies in column %zu, which has no header; name the column, or quote "
                        "a cell that holds the separator",
                        rb_excerpt(cell).text, index + 1);
}

/* The cell that says which plain RNN the mode is, or else the mode itself. */
static const char *completed_mode(const GArray *columns, const GPtrArray *cells, const char *mode) {
    for (size_t i = 0; i < MIN(columns->len, cells->len); i++) {
        const struct rb_column *column = rb_column_at(columns, i);
        const char *cell = cells->pdata[i];
        if (*cell != '\0' && rb_completes_mode(column->name, mode))
            return cell;
    }
    return mode;
}

static bool read_keys(rb_sweep *sweep, GArray *columns, const GPtrArray *cells,
                      const char **activation, GError **error) {
    for (size_t i = 0; i < MIN(columns->len, cells->len); i++) {
        struct rb_column *column = rb_column_at(columns, i);
        const char *cell = cells->pdata[i];
        if (*cell == '\0' || (column->use != RB_COLUMN_KEY && column->use != RB_COLUMN_GUESSED))
            continue;
        if (says_none(column->key, cell) || column->key->subject == RB_ABOUT_ACTIVATIONS)
            continue;
        if (column->key->index == RB_KEY_MODE) {
            cell = completed_mode(columns, cells, cell);
            *activation = cell != cells->pdata[i] ? cell : *activation;
        }
        if (is_something_else(column, cell))
            column->passed_over = true;
        else if (set_key(sweep, column, cell, error))
            column->was_read = true;
        else
            return false;
    }
    return true;
}

/* Reads the activations. A table of several modes fills these in even for those that have no
 * choice. */
static bool read_activations(rb_sweep *sweep, GArray *columns, const GPtrArray *cells,
                             GError **error) {
    for (size_t i = 0; i < MIN(columns->len, cells->len); i++) {
        const struct rb_column *column = rb_column_at(columns, i);
        const char *cell = cells->pdata[i];
        if (column->use != RB_COLUMN_KEY || column->key->subject != RB_ABOUT_ACTIVATIONS ||
            *cell == '\0' || says_none(column->key, cell))
            continue;
        if (rb_some_mode_has(sweep, column->key->index) && !set_key(sweep, column, cell, error))
            return false;
    }
    return true;
}

bool rb_table_row_read(rb_sweep *sweep, GArray *columns, const GPtrArray *cells, GError **error) {
    for (size_t i = columns->len; i < cells->len; i++)
        if (*(const char *)cells->pdata[i] != '\0')
            return rb_bad_input(error,
                                "'%s' lies past the last column; quote a cell that holds "
                                "the separator",
                                rb_excerpt(cells->pdata[i]).text);
    const char *activation = NULL;
    if (!read_keys(sweep, columns, cells, &activation, error) ||
        !rb_sweep_is_complete(sweep, error) || !read_activations(sweep, columns, cells, error))
        return false;

    bool before_first_header = true;
    for (size_t i = 0; i < MIN(columns->len, cells->len); i++) {
        struct rb_column *column = rb_column_at(columns, i);
        const char *cell = cells->pdata[i];
        before_first_header &= *column->header == '\0';
        if (*cell == '\0' || cell == activation || column->use == RB_COLUMN_KEY ||
            column->use == RB_COLUMN_GUESSED)
            continue;
        bool ok = true, applies = false;
        if (column->use == RB_COLUMN_MODIFIER)
            ok = rb_modify(sweep, column->name, cell, &applies, error);
        else if (column->use == RB_COLUMN_FOREIGN)
            ok = rb_check_foreign_cell(sweep, column, cell, error);
        else if (column->use == RB_COLUMN_SUSPECT)
            ok = check_suspect(column, cell, error);
        else if (*column->header == '\0')
            ok = check_unnamed(i, before_first_header, cell, error);
        if (!ok)
            return false;
        column->passed_over |= !applies && column->use != RB_COLUMN_FOREIGN;
    }
    return true;
}
