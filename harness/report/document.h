/* A report's content, apart from its markup: the terminal, Markdown and HTML show the same blocks.
 * All its text is interned and printable. */
#ifndef RB_REPORT_DOCUMENT_H
#define RB_REPORT_DOCUMENT_H

#include <glib.h>
#include <stdbool.h>

#define RB_MAX_COLUMNS 17

enum rb_tone { RB_TONE_PLAIN, RB_TONE_GOOD, RB_TONE_UNSURE, RB_TONE_BAD };

/* In the order of a page. */
enum rb_section {
    RB_SECTION_VERDICT,
    RB_SECTION_ANSWER,
    RB_SECTION_FAILURES,
    RB_SECTION_COMPARISONS,
    RB_SECTION_COMMITS,
    RB_SECTION_TYPES,
    RB_SECTION_SPEED,
    RB_SECTION_PROFILES,
    RB_SECTION_MEMORY,
    RB_SECTION_TREND,
    RB_SECTION_CHECKS,
    RB_SECTION_COVERAGE,
    RB_SECTION_RUNS,
    RB_SECTION_COUNT,
};

enum rb_block_kind {
    RB_BLOCK_HEADING,
    RB_BLOCK_LINE,    /* A short paragraph. */
    RB_BLOCK_ITEM,    /* One that belongs to the line or heading above. */
    RB_BLOCK_COMMAND, /* To be copied, so never wrapped. */
    RB_BLOCK_TABLE,
};

struct rb_row {
    enum rb_tone tone;
    const char *cells[RB_MAX_COLUMNS]; /* The first says what the row is about. */
};

struct rb_block {
    enum rb_block_kind kind;
    enum rb_tone tone;
    const char *text;
    bool is_caveats; /* The line that goes wherever the verdict does, and is never wrapped. */
    GArray *rows;    /* struct rb_row, the titles first. */
    size_t columns;
    bool numeric[RB_MAX_COLUMNS];
};

typedef struct rb_document {
    GArray *sections[RB_SECTION_COUNT]; /* struct rb_block */
} rb_document;

rb_document *rb_document_new(void);
void rb_document_free(rb_document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_document, rb_document_free)

/* For a list of contents. */
const char *rb_section_name(enum rb_section section);

void rb_add_block(GArray *section, enum rb_block_kind kind, enum rb_tone tone, const char *text);

/* The rows of a new table. A title that starts with '>' marks a column of figures. */
GArray *rb_rows_new(struct rb_row titles);

/* If the rows under the titles are fewer than `total`, adds one that says so. */
void rb_count_further_rows(GArray *rows, size_t total);

/* Takes over the rows. Cells may be NULL, and a column without any text is dropped. */
void rb_add_table(GArray *section, GArray *rows);

/* A heading and a table whose third column is the thread count. If that never varies, the heading
 * gives it instead. Takes over the rows, of which there is at least one under the titles. */
void rb_add_figures(GArray *section, const char *heading, const char *machine, GArray *rows);

/* Whether the row is about something else than the one above. */
bool rb_row_starts_subject(const struct rb_block *table, guint row);

#endif
