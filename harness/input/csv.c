/* Shape tables as spreadsheets save them: a header that names keys, then a case on each row. */
#include <csv.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "input/readers.h"
#include "input/table_row.h"
#include "model/limits.h"

enum { MOST_CELLS_OF_A_COMMENT = 2, MOST_BYTES_OF_TITLES = 1 << 16 };

struct table {
    const char *path;
    rb_collector *collector; /* NULL while only looking for the header. */
    size_t line;             /* Where the current row began. */
    bool row_ended;
    GPtrArray *cells; /* Of the current row. */
    bool has_header;
    GArray *columns; /* struct rb_column; NULL until the header is read. */
    GError *error;
};

static const char *cell_at(const GPtrArray *cells, size_t column) {
    return column < cells->len ? cells->pdata[column] : "";
}

static size_t count_filled(const GPtrArray *cells) {
    size_t count = 0;
    for (size_t i = 0; i < cells->len; i++)
        count += *cell_at(cells, i) != '\0';
    return count;
}

static bool read_case_row(const struct table *table, GError **error) {
    g_auto(rb_sweep) sweep = {0};
    return rb_table_row_read(&sweep, table->columns, table->cells, error) &&
           rb_collector_add_sweep(table->collector, &sweep, error);
}

/* Where the first column is free text, '#1' may start a real row. */
static bool is_comment(const struct table *table) {
    if (*cell_at(table->cells, 0) != '#')
        return false;
    const struct rb_column *first = rb_column_at(table->columns, 0);
    const bool gives_key = first->use == RB_COLUMN_KEY || first->use == RB_COLUMN_GUESSED;
    return (gives_key && first->key->type != RB_TYPE_LABEL && !first->has_rival) ||
           count_filled(table->cells) <= MOST_CELLS_OF_A_COMMENT;
}

/* Blank, or Markdown's |---|:-:| or closing fence. */
static bool holds_nothing(const GPtrArray *cells) {
    for (size_t i = 0; i < cells->len; i++)
        if (cell_at(cells, i)[strspn(cell_at(cells, i), "-:`")] != '\0')
            return false;
    return true;
}

/* Whether the row repeats the header, as in tables that were joined end to end. */
static bool repeats_header(const struct table *table) {
    for (size_t i = 0; i < table->columns->len; i++)
        if (strcmp(cell_at(table->cells, i), rb_column_at(table->columns, i)->header) != 0)
            return false;
    return true;
}

static bool read_row(struct table *table, GError **error) {
    if (table->has_header)
        return holds_nothing(table->cells) || is_comment(table) || repeats_header(table) ||
               read_case_row(table, error);
    table->has_header = rb_is_header(table->cells);
    if (!table->has_header || table->collector == NULL)
        return true;
    table->columns = rb_columns_identify(table->cells, error);
    return table->columns != NULL;
}

static void note_columns(const struct table *table) {
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (size_t i = 0; i < table->columns->len; i++) {
        const struct rb_column *column = rb_column_at(table->columns, i);
        const struct rb_excerpt header = rb_excerpt(column->header);
        const char *comma = ignored->len > 0 ? ", " : "";
        if (column->passed_over && *column->header == '\0')
            g_string_append_printf(ignored, "%s%zu (no header)", comma, i + 1);
        else if (column->passed_over)
            g_string_append_printf(ignored, "%s'%s'", comma, header.text);
        if (column->use == RB_COLUMN_GUESSED && column->was_read)
            rb_collector_note(table->collector, "%s: read the column '%s' as %s", table->path,
                              header.text, rb_key_name(column->key).text);
    }
    if (ignored->len > 0)
        rb_collector_note(table->collector, "%s: ignored the columns %s", table->path,
                          ignored->str);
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
    return table->error != NULL || (table->collector == NULL && table->has_header);
}

/* libcsv counts no lines, so it is fed one at a time. */
static void parse(struct table *table, const char *text, unsigned char separator) {
    struct csv_parser parser;
    (void)csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, 1 << 16);
    const char *const start = text;
    bool well_formed = true;
    table->row_ended = true;
    for (size_t line = 1; *text != '\0' && well_formed && !is_done(table); line++) {
        if (!table->has_header && table->row_ended && text - start > MOST_BYTES_OF_TITLES)
            break;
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
    struct table table = {
        .path = path, .collector = collector, .cells = g_ptr_array_new_with_free_func(g_free)};
    parse(&table, text, (unsigned char)*separator);
    if (table.error != NULL)
        g_propagate_prefixed_error(error, table.error, "%s:%zu: ", path, table.line);
    else if (table.columns != NULL)
        note_columns(&table);
    g_clear_pointer(&table.columns, g_array_unref);
    g_ptr_array_unref(table.cells);
    return table.has_header;
}

/* The separator under which some row names keys, or "". */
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
