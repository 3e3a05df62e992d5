/* GitHub's Markdown: a summary, then the details folded away, cut to the size of a comment. */
#include <string.h>

#include "base/text.h"
#include "report/formats.h"
#include "report/sections.h"

enum {
    MOST_BYTES = 62000,   /* A comment holds 65,536 characters; the rest is for notes on cuts. */
    SECTION_FLOOR = 2500, /* The bytes that are reserved for each later section. */
    MOST_SUMMARY_BYTES = 3990,
    UNDER_HEADING = 400,
    LONGEST_HEADLINE = 300,
    LONGEST_TEXT = 1500,
    MOST_IN_FULL = 20,
};

static bool needs_backslash(const char *text, const char *c) {
    if (*c == '_') /* Inside a word, as in rnn_tanh, it needs no escape. */
        return c == text || !g_ascii_isalnum(c[-1]) || !g_ascii_isalnum(c[1]);
    const bool starts_list = (c == text && strchr("-+=", *c) != NULL && !g_ascii_isdigit(c[1])) ||
                             (c > text && c == text + strspn(text, G_CSET_DIGITS) &&
                              strchr(".)", *c) != NULL && c[1] == ' ');
    const bool starts_link =
        g_str_has_prefix(c, "://") ||
        (*c == '.' && c - text >= 3 && g_ascii_strncasecmp(c - 3, "www", 3) == 0);
    return starts_list || starts_link || strchr("\\`*[]|~$#", *c) != NULL;
}

static void append_text(GString *out, const char *whole) {
    const char *text = rb_shortened(whole + strspn(whole, " "), LONGEST_TEXT);
    for (const char *c = text; *c != '\0'; c++) {
        if (*c == '<' || *c == '>' || *c == '&') {
            g_string_append(out, *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;");
        } else if (*c == '@') {
            /* GitHub notifies whoever is named, backslash or not; a zero-width space stops it. */
            g_string_append(out, "@&#8203;");
        } else {
            if (needs_backslash(text, c))
                g_string_append_c(out, '\\');
            g_string_append_c(out, *c);
        }
    }
}

static void append_row(GString *out, const struct rb_block *table, guint index) {
    const struct rb_row *row = &g_array_index(table->rows, struct rb_row, index);
    for (size_t column = 0; column < table->columns; column++) {
        const bool shown = column > 0 || rb_row_starts_subject(table, index);
        const char *mark = column == 1 && row->tone == RB_TONE_BAD ? "**" : "";
        g_string_append_printf(out, "| %s", mark);
        append_text(out, shown ? row->cells[column] : "");
        g_string_append_printf(out, "%s ", mark);
    }
    g_string_append(out, "|\n");
}

/* Renders a block that is one line, or a row of a table with the titles before the first. */
static void append_line(GString *out, const struct rb_block *block, guint row, bool continues) {
    if (block->kind == RB_BLOCK_TABLE) {
        if (row == 1) {
            g_string_append_c(out, '\n');
            append_row(out, block, 0);
            for (size_t column = 0; column < block->columns; column++)
                g_string_append(out, block->numeric[column] ? "|--:" : "|:--");
            g_string_append(out, "|\n");
        }
        append_row(out, block, row);
    } else if (block->kind == RB_BLOCK_COMMAND) {
        /* Indented by four, no text can close the fence. A further command reopens the block. */
        static const char closing[] = "```\n";
        if (continues)
            g_string_truncate(out, out->len - strlen(closing));
        const char *text = rb_shortened(block->text, LONGEST_TEXT);
        g_string_append_printf(out, "%s%s%s\n%s", continues ? "" : "\n```text\n",
                               text[strspn(text, " ")] == '`' ? "    " : "", text, closing);
    } else {
        const char *mark = block->tone != RB_TONE_PLAIN ? "**" : "";
        g_string_append_printf(out, "%s%s%s", block->kind == RB_BLOCK_ITEM && continues ? "" : "\n",
                               block->kind == RB_BLOCK_HEADING ? "### "
                               : block->kind == RB_BLOCK_ITEM  ? "- "
                                                               : "",
                               mark);
        append_text(out, block->text);
        g_string_append_printf(out, "%s\n", mark);
    }
}

static bool append_if_it_fits(GString *out, size_t limit, const struct rb_block *block, guint row,
                              bool continues) {
    g_autoptr(GString) trial = g_string_new(NULL);
    append_line(trial, block, row, false);
    if (out->len + trial->len > limit)
        return false;
    append_line(out, block, row, continues);
    return true;
}

/* Appends as much as fits, and returns the number of lines that did not. */
static size_t append_section(GString *out, const GArray *section, guint first, size_t limit) {
    size_t cut = 0;
    for (guint i = first; i < section->len; i++) {
        const struct rb_block *block = &g_array_index(section, struct rb_block, i);
        const bool continues = i > first && block[-1].kind == block->kind;
        const guint lines = block->kind == RB_BLOCK_TABLE ? block->rows->len - 1 : 1;
        /* A heading needs room for something under it. */
        const size_t room = block->kind == RB_BLOCK_HEADING ? limit - UNDER_HEADING : limit;
        for (guint row = 1; row <= lines; row++)
            cut += cut > 0 || !append_if_it_fits(out, room, block, row, continues);
    }
    return cut;
}

/* Gives the first section that the details have to show. */
static enum rb_section append_summary(GString *out, const rb_overview *overview) {
    static const struct rb_brief_limits limits = {
        .cases = 12, .comparisons = 12, .other_rows = 6, .failures = 2, .notes = 3};
    g_autoptr(rb_document) brief = rb_describe_briefly(overview, limits);
    const struct rb_block *verdict =
        &g_array_index(brief->sections[RB_SECTION_VERDICT], struct rb_block, 0);
    g_string_append(out, "## rnnbench ");
    append_text(out, rb_shortened(verdict->text, LONGEST_HEADLINE));
    g_string_append_c(out, '\n');
    enum rb_section first_in_details = RB_SECTION_FAILURES;
    for (enum rb_section section = 0; section < RB_SECTION_COUNT; section++) {
        const size_t cut = append_section(out, brief->sections[section],
                                          section == RB_SECTION_VERDICT, MOST_SUMMARY_BYTES);
        if (cut > 0)
            first_in_details = MIN(first_in_details, section);
    }
    return first_in_details;
}

void rb_render_markdown(GString *out, const rb_overview *overview) {
    const enum rb_section first = append_summary(out, overview);
    g_autoptr(rb_document) document = rb_describe(overview, MOST_IN_FULL);
    for (enum rb_section section = first; section < RB_SECTION_COUNT; section++) {
        if (document->sections[section]->len == 0)
            continue;
        size_t limit = MOST_BYTES;
        for (size_t later = section + 1; later < RB_SECTION_COUNT; later++)
            limit -= document->sections[later]->len > 0 ? SECTION_FLOOR : 0;
        g_string_append_printf(out, "\n<details><summary>%s</summary>\n", rb_section_name(section));
        const size_t cut = append_section(out, document->sections[section], 0, limit);
        if (cut > 0)
            g_string_append_printf(out,
                                   "\n*Cut to fit a comment: %s here. `--format html` has all.*\n",
                                   rb_counted(cut, "more line"));
        g_string_append(out, "\n</details>\n");
    }
}
