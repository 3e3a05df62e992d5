/* Renders a document as plain text, with tables and lines fitted to the terminal's width. */
#include <string.h>

#include "base/groups.h"
#include "report/formats.h"
#include "report/sections.h"

enum { PAGE_WIDTH = 120, GAP = 2, NARROWEST_TEXT = 30, SCREEN_LINES = 45 };

struct page {
    GString *out;
    bool colored;
};

static size_t width_of(const char *text, const char *end) {
    size_t width = 0;
    for (; text < end; text = g_utf8_next_char(text)) {
        const gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

static size_t cell_width(const char *cell) {
    return width_of(cell, strchr(cell, '\0'));
}

static void pad(GString *out, size_t spaces) {
    g_string_append_printf(out, "%*s", (int)spaces, "");
}

/* Continues a line that has reached `column`, breaking at spaces. */
static void append_wrapped(GString *out, const char *text, size_t column, size_t indent) {
    const size_t limit = MAX(PAGE_WIDTH, indent + NARROWEST_TEXT);
    for (const char *word = text; *word != '\0';) {
        const char *end = strchrnul(word + 1, ' ');
        if (word > text && column + width_of(word, end) > limit) {
            g_string_append_c(out, '\n');
            pad(out, indent);
            column = indent;
            word++;
        }
        g_string_append_len(out, word, end - word);
        column += width_of(word, end);
        word = end;
    }
}

static const char *style_of(enum rb_tone tone) {
    static const char *const styles[] = {
        [RB_TONE_GOOD] = "\033[32m", [RB_TONE_UNSURE] = "\033[33m", [RB_TONE_BAD] = "\033[31m"};
    return styles[tone];
}

static void print_line(const struct page *page, const char *style, GString *line) {
    const bool styled = page->colored && style != NULL;
    g_string_append_printf(page->out, "%s%s%s\n", styled ? style : "", g_strchomp(line->str),
                           styled ? "\033[0m" : "");
}

/* From column `first` on. Text in the last column wraps. */
static void print_row(const struct page *page, const struct rb_block *table, guint index,
                      const size_t *widths, size_t first) {
    const struct rb_row *row = &g_array_index(table->rows, struct rb_row, index);
    g_autoptr(GString) line = g_string_new(NULL);
    size_t position = (first + 1) * GAP;
    pad(line, position);
    for (size_t column = first; column < table->columns; column++) {
        const char *cell =
            column > 0 || rb_row_starts_subject(table, index) ? row->cells[column] : "";
        if (column + 1 == table->columns && !table->numeric[column]) {
            append_wrapped(line, cell, position, position);
            break;
        }
        const size_t slack = widths[column] - cell_width(cell);
        pad(line, table->numeric[column] ? slack : 0);
        g_string_append(line, cell);
        pad(line, (table->numeric[column] ? 0 : slack) + GAP);
        position += widths[column] + GAP;
    }
    print_line(page, style_of(row->tone), line);
}

/* Where the page is too narrow for it, the first column stands above its rows instead. */
static void print_table(const struct page *page, const struct rb_block *table) {
    size_t widths[RB_MAX_COLUMNS] = {0}, total = 0;
    for (size_t column = 0; column < table->columns; column++) {
        for (guint i = 0; i < table->rows->len; i++) {
            const char *cell = g_array_index(table->rows, struct rb_row, i).cells[column];
            widths[column] = MAX(widths[column], cell_width(cell));
        }
        total += GAP + widths[column];
    }
    const bool stacked = total > PAGE_WIDTH;
    for (guint i = 0; i < table->rows->len; i++) {
        if (stacked && i > 0 && rb_row_starts_subject(table, i))
            g_string_append_printf(page->out, "  %s\n",
                                   g_array_index(table->rows, struct rb_row, i).cells[0]);
        print_row(page, table, i, widths, stacked ? 1 : 0);
    }
}

static void print_block(const struct page *page, const struct rb_block *block) {
    if (block->kind == RB_BLOCK_TABLE) {
        print_table(page, block);
        return;
    }
    const bool indented = block->kind == RB_BLOCK_ITEM || block->kind == RB_BLOCK_COMMAND;
    g_autoptr(GString) line = g_string_new(indented ? "  " : "");
    if (block->kind == RB_BLOCK_COMMAND || block->tone == RB_TONE_BAD || block->is_caveats)
        g_string_append(line, block->text);
    else
        append_wrapped(line, block->text, line->len, line->len + 4);
    print_line(page, block->kind == RB_BLOCK_HEADING ? "\033[1m" : style_of(block->tone), line);
}

static void print_section(const struct page *page, const GArray *section) {
    for (guint i = 0; i < section->len; i++) {
        const struct rb_block *block = &g_array_index(section, struct rb_block, i);
        const bool follows_heading = i > 0 && block[-1].kind == RB_BLOCK_HEADING;
        const bool stands_apart = block->kind == RB_BLOCK_HEADING || block->tone == RB_TONE_BAD;
        if (i > 0 && stands_apart && !follows_heading)
            g_string_append_c(page->out, '\n');
        print_block(page, block);
    }
}

static size_t count_lines(const char *text) {
    size_t lines = 0;
    for (; *text != '\0'; text++)
        lines += *text == '\n';
    return lines;
}

void rb_render_table(GString *out, const rb_overview *overview, bool details, bool colored) {
    const bool is_timed = rb_count_distinct(overview->results, rb_timed_result_machine) > 0;
    const struct rb_brief_limits limits = {.cases = 40,
                                           .comparisons = 40,
                                           .other_rows = 12,
                                           .failures = 5,
                                           .notes = is_timed ? 3 : 10};
    const struct page page = {out, colored};
    g_autoptr(rb_document) document =
        details ? rb_describe(overview, SIZE_MAX) : rb_describe_briefly(overview, limits);
    for (enum rb_section section = 0; section < RB_SECTION_COUNT; section++) {
        if (section > RB_SECTION_ANSWER && document->sections[section]->len > 0)
            g_string_append_c(out, '\n');
        print_section(&page, document->sections[section]);
    }
    /* The verdict has scrolled out of sight, so it is repeated. */
    if (count_lines(out->str) > SCREEN_LINES) {
        g_string_append_c(out, '\n');
        const GArray *verdict = document->sections[RB_SECTION_VERDICT];
        for (guint i = 0; i < verdict->len; i++)
            if (i == 0 || g_array_index(verdict, struct rb_block, i).is_caveats)
                print_block(&page, &g_array_index(verdict, struct rb_block, i));
    }
}
