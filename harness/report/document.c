/* Adds lines, headings and tables to the sections of a document. */
#include "report/document.h"

#include "base/text.h"

static void clear_block(void *block) {
    g_clear_pointer(&((struct rb_block *)block)->rows, g_array_unref);
}

rb_document *rb_document_new(void) {
    rb_document *document = g_new(rb_document, 1);
    for (size_t i = 0; i < RB_SECTION_COUNT; i++) {
        document->sections[i] = g_array_new(FALSE, FALSE, sizeof(struct rb_block));
        g_array_set_clear_func(document->sections[i], clear_block);
    }
    return document;
}

void rb_document_free(rb_document *document) {
    for (size_t i = 0; i < RB_SECTION_COUNT; i++)
        g_array_unref(document->sections[i]);
    g_free(document);
}

const char *rb_section_name(enum rb_section section) {
    static const char *const names[RB_SECTION_COUNT] = {
        "Verdict",  "Answer", "Failures",     "Comparisons", "Commits", "Types", "Speed",
        "Profiles", "Memory", "Earlier runs", "Checks",      "Notes",   "Runs"};
    return names[section];
}

void rb_add_block(GArray *section, enum rb_block_kind kind, enum rb_tone tone, const char *text) {
    const struct rb_block block = {.kind = kind, .tone = tone, .text = rb_printable(text)};
    g_array_append_val(section, block);
}

GArray *rb_rows_new(struct rb_row titles) {
    GArray *rows = g_array_new(FALSE, FALSE, sizeof titles);
    return g_array_append_val(rows, titles);
}

void rb_count_further_rows(GArray *rows, size_t total) {
    if (total < rows->len)
        return;
    const struct rb_row row = {.cells = {rb_intern_printf("and %zu more", total + 1 - rows->len)}};
    g_array_append_val(rows, row);
}

static bool column_has_text(const GArray *rows, size_t column) {
    for (guint i = 1; i < rows->len; i++) {
        const char *cell = g_array_index(rows, struct rb_row, i).cells[column];
        if (cell != NULL && *cell != '\0')
            return true;
    }
    return false;
}

void rb_add_table(GArray *section, GArray *rows) {
    struct rb_block table = {.kind = RB_BLOCK_TABLE, .rows = rows};
    const char **titles = g_array_index(rows, struct rb_row, 0).cells;
    for (size_t column = 0; column < RB_MAX_COLUMNS && titles[column] != NULL; column++) {
        if (column > 0 && !column_has_text(rows, column))
            continue;
        table.numeric[table.columns] = titles[column][0] == '>';
        titles[column] += table.numeric[table.columns];
        for (guint i = 0; i < rows->len; i++) {
            const char **cells = g_array_index(rows, struct rb_row, i).cells;
            cells[table.columns] = rb_printable(cells[column]);
        }
        table.columns++;
    }
    g_array_append_val(section, table);
}

bool rb_row_starts_subject(const struct rb_block *table, guint row) {
    return row <= 1 || g_array_index(table->rows, struct rb_row, row).cells[0] !=
                           g_array_index(table->rows, struct rb_row, row - 1).cells[0];
}

void rb_add_figures(GArray *section, const char *heading, const char *machine, GArray *rows) {
    const char *threads = g_array_index(rows, struct rb_row, 1).cells[2];
    for (guint i = 2; i < rows->len; i++)
        threads = g_array_index(rows, struct rb_row, i).cells[2] == threads ? threads : NULL;
    for (guint i = 1; threads != NULL && i < rows->len; i++)
        g_array_index(rows, struct rb_row, i).cells[2] = NULL;
    heading = rb_joined(heading, " on ", machine);
    if (threads != NULL)
        heading = rb_intern_printf("%s, %s", heading,
                                   rb_counted(g_ascii_strtoull(threads, NULL, 10), "thread"));
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, heading);
    rb_add_table(section, rows);
}
