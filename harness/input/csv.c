/* Shape tables as spreadsheets save them: a header that names keys, then a case on each row. */
#include <csv.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "input/readers.h"
#include "model/limits.h"

enum { KEYS_IN_A_HEADER = 2, SHORTEST_TYPO = 5 };

struct table {
    const char *path;
    rb_collector *collector; /* NULL while only looking for the header. */
    size_t line;             /* Where the current row began. */
    bool row_ended;
    GPtrArray *cells;   /* Of the current row. */
    GPtrArray *headers; /* NULL until the header is found. */
    GPtrArray *keys;    /* Each column's struct rb_key, or NULL for an extra column. */
    GError *error;
};

static const char *cell_at(const GPtrArray *cells, size_t column) {
    return column < cells->len ? cells->pdata[column] : "";
}

static size_t count_keys(const GPtrArray *cells) {
    size_t count = 0;
    for (size_t i = 0; i < cells->len; i++)
        count += rb_key_find(cells->pdata[i]) != NULL;
    return count;
}

static size_t count_filled(const GPtrArray *cells) {
    size_t count = 0;
    for (size_t i = 0; i < cells->len; i++)
        count += *cell_at(cells, i) != '\0';
    return count;
}

/* Passing over a column 'bacth' would run every row at the default batch. */
static bool check_extra_column(const char *header, const bool *present, GError **error) {
    const char *nearest = rb_key_nearest(header);
    const struct rb_key *key = rb_key_find(nearest);
    const size_t distance = rb_edit_distance(header, nearest);
    const bool is_typo =
        key->required ? distance <= 2 : distance == 1 && strlen(nearest) >= SHORTEST_TYPO;
    if (!is_typo || present[key->index] || key->type == RB_TYPE_LABEL)
        return true;
    return rb_bad_input(error, "unknown column '%s'; did you mean '%s'? If not, rename it",
                        rb_excerpt(header).text, nearest);
}

static bool check_extra_columns(const struct table *table, const bool *present, GError **error) {
    g_autoptr(GString) extra = g_string_new(NULL);
    for (size_t i = 0; i < table->headers->len; i++) {
        const char *header = table->headers->pdata[i];
        if (table->keys->pdata[i] != NULL || *header == '\0')
            continue;
        if (!check_extra_column(header, present, error))
            return false;
        g_string_append_printf(extra, "%s'%s'", extra->len > 0 ? ", " : "",
                               rb_excerpt(header).text);
    }
    for (enum rb_key_index i = 0; i < RB_KEY_COUNT; i++)
        if (rb_key_at(i)->required && !present[i])
            return rb_bad_input(error, "no column for %s%s%s", rb_key_name(rb_key_at(i)).text,
                                extra->len > 0 ? "; these are not keys: " : "", extra->str);
    if (extra->len > 0)
        rb_collector_note(table->collector, "%s: ignored the columns %s", table->path, extra->str);
    return true;
}

static bool read_header(struct table *table, GError **error) {
    bool present[RB_KEY_COUNT] = {false};
    for (size_t i = 0; i < table->headers->len; i++) {
        const char *header = table->headers->pdata[i];
        const struct rb_key *key = rb_key_find(header);
        if (key != NULL && present[key->index]) {
            if (key->type != RB_TYPE_LABEL)
                return rb_bad_input(error, "column '%s' gives %s a second time", header,
                                    rb_key_name(rb_key_at(key->index)).text);
            key = NULL;
        }
        if (key != NULL)
            present[key->index] = true;
        g_ptr_array_add(table->keys, (void *)key);
    }
    return check_extra_columns(table, present, error);
}

/* 1,760: a list of two, or one number with a thousands separator? */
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

static bool read_cell(rb_sweep *sweep, const struct rb_key *key, char *cell, GError **error) {
    if (key->type == RB_TYPE_SIZE && looks_grouped(cell))
        return rb_bad_input(error,
                            "%s '%s' is ambiguous: write a number without thousands separators, "
                            "or a list with a space after each comma",
                            rb_key_name(key).text, rb_excerpt(cell).text);
    if (key->type == RB_TYPE_LABEL)
        return rb_sweep_set(sweep, key, cell, error);
    drop_zero_decimals(cell);
    return rb_sweep_set(sweep, key, without_exponent(cell), error);
}

static bool read_case_row(const struct table *table, GError **error) {
    g_auto(rb_sweep) sweep = {0};
    for (size_t i = 0; i < table->cells->len; i++) {
        char *cell = table->cells->pdata[i];
        if (*cell == '\0')
            continue;
        if (i >= table->keys->len)
            return rb_bad_input(error,
                                "'%s' lies past the last column; quote a cell that holds "
                                "the separator",
                                rb_excerpt(cell).text);
        const struct rb_key *key = table->keys->pdata[i];
        if (key != NULL && !read_cell(&sweep, key, cell, error))
            return false;
    }
    return rb_collector_add_sweep(table->collector, &sweep, error);
}

/* Where the first column is free text, '#1' may start a real row. */
static bool is_comment(const struct table *table) {
    if (*cell_at(table->cells, 0) != '#')
        return false;
    const struct rb_key *first = table->keys->pdata[0];
    return (first != NULL && first->type != RB_TYPE_LABEL) ||
           count_filled(table->cells) <= KEYS_IN_A_HEADER;
}

/* As in tables that were joined end to end. */
static bool repeats_header(const struct table *table) {
    for (size_t i = 0; i < table->headers->len; i++)
        if (strcmp(cell_at(table->cells, i), table->headers->pdata[i]) != 0)
            return false;
    return true;
}

static bool read_row(struct table *table, GError **error) {
    if (table->headers != NULL)
        return count_filled(table->cells) == 0 || is_comment(table) || repeats_header(table) ||
               read_case_row(table, error);
    if (count_keys(table->cells) < KEYS_IN_A_HEADER)
        return true; /* A title. */
    table->headers = table->cells;
    table->cells = g_ptr_array_new_with_free_func(g_free);
    return table->collector == NULL || read_header(table, error);
}

static void on_cell(void *bytes, size_t size, void *context) {
    struct table *table = context;
    if (table->error != NULL)
        return;
    if (table->cells->len == RB_MAX_CSV_COLUMNS)
        (void)rb_bad_input(&table->error, "too many columns: the limit is %d", RB_MAX_CSV_COLUMNS);
    else
        g_ptr_array_add(table->cells, g_strstrip(g_strndup(size > 0 ? bytes : "", size)));
}

static void on_row(int terminator G_GNUC_UNUSED, void *context) {
    struct table *table = context;
    if (table->error == NULL)
        (void)read_row(table, &table->error);
    g_ptr_array_set_size(table->cells, 0);
    table->row_ended = true;
}

static bool is_done(const struct table *table) {
    return table->error != NULL || (table->collector == NULL && table->headers != NULL);
}

/* libcsv counts no lines, so it is fed one at a time. */
static void parse(struct table *table, const char *text, unsigned char separator) {
    struct csv_parser parser;
    (void)csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, 1 << 16);
    bool well_formed = true;
    table->row_ended = true;
    for (size_t line = 1; *text != '\0' && well_formed && !is_done(table); line++) {
        if (table->row_ended)
            table->line = line;
        table->row_ended = false;
        size_t length = strcspn(text, "\n");
        if (length > RB_MAX_LINE_BYTES) {
            (void)rb_bad_input(&table->error, RB_LINE_TOO_LONG, RB_MAX_LINE_BYTES);
            break;
        }
        length += text[length] == '\n';
        well_formed = csv_parse(&parser, text, length, on_cell, on_row, table) == length;
        text += length;
    }
    if (well_formed && !is_done(table))
        well_formed = csv_fini(&parser, on_cell, on_row, table) == 0;
    if (!well_formed && table->error == NULL)
        (void)rb_bad_input(&table->error, "a stray or unclosed '\"'; inside a quoted cell, write "
                                          "it twice");
    csv_free(&parser);
}

/* Splits at the first character of `separator`, and says whether there is a header. */
static bool scan(rb_collector *collector, const char *path, const char *text, const char *separator,
                 GError **error) {
    struct table table = {.path = path,
                          .collector = collector,
                          .cells = g_ptr_array_new_with_free_func(g_free),
                          .keys = g_ptr_array_new()};
    parse(&table, text, (unsigned char)*separator);
    if (table.error != NULL)
        g_propagate_prefixed_error(error, table.error, "%s:%zu: ", path, table.line);
    const bool has_header = table.headers != NULL;
    g_clear_pointer(&table.headers, g_ptr_array_unref);
    g_ptr_array_unref(table.cells);
    g_ptr_array_unref(table.keys);
    return has_header;
}

/* The one under which some row names keys, or "". */
static const char *find_separator(const char *text) {
    const char *separator = ",;\t|";
    while (*separator != '\0' && !scan(NULL, "", text, separator, NULL))
        separator++;
    return separator;
}

bool rb_has_table_header(const char *text) {
    return *find_separator(text) != '\0';
}

bool rb_read_csv(rb_collector *collector, const char *path, const char *text, GError **error) {
    const char *separator = find_separator(text);
    g_autoptr(GError) cause = NULL;
    const bool has_header =
        scan(collector, path, text, *separator != '\0' ? separator : ",", &cause);
    if (cause != NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return has_header ||
           rb_bad_input(error,
                        "%s: no header row; it must name columns such as mode, hidden and "
                        "seq, with commas, semicolons or tabs between them",
                        path);
}
