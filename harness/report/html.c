/* One page that needs no other file and runs no script. */
#include "base/image.h"
#include "base/text.h"
#include "report/formats.h"
#include "report/sections.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;\n"
    "  max-width: 78rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: break-word }\n"
    "h1 { font-size: 1.4rem; padding: .7rem 1rem; border-left: .4rem solid; background: #f5f5f5 }\n"
    "h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }\n"
    "p, ul { margin: .4rem 0 }\n"
    "p.bad { font-weight: 600; margin-top: 1.2rem }\n"
    "pre { margin: 0; padding: .25rem .7rem; background: #f5f5f5; overflow-x: auto }\n"
    "img { display: block; max-width: 100%; margin: 1rem 0; border: 1px solid #ddd }\n"
    "summary { cursor: pointer; color: #0072b2; padding: .4rem 0 }\n"
    "nav { margin: .8rem 0 } nav a { display: inline-block; margin-right: 1rem; color: #0072b2 }\n"
    ".scroll img { min-width: 50rem }\n"
    ".scroll { overflow-x: auto }\n"
    "table { border-collapse: collapse; font-size: .87rem; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .15rem .55rem; text-align: left; vertical-align: top }\n"
    "th:first-child { min-width: 6rem }\n"
    "tbody { border-top: 1px solid #ddd }\n"
    ".figure { text-align: right; white-space: nowrap }\n"
    ".good { color: #007a58 } .unsure { color: #8f6200 } .bad { color: #b83c00 }\n"
    "@media (max-width: 30rem) { table { font-size: .75rem } th, td { padding: .15rem .3rem }\n"
    "  h1 { font-size: 1.1rem } h2 { font-size: 1rem } }\n"
    "</style>\n";

static const char *class_of(enum rb_tone tone) {
    static const char *const classes[] = {"", " class=\"good\"", " class=\"unsure\"",
                                          " class=\"bad\""};
    return classes[tone];
}

static void append_element(GString *out, const char *tag, const char *attributes,
                           const char *text) {
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(out, "<%s%s>%s</%s>", tag, attributes, escaped, tag);
}

/* The rows about one subject make a body, whose first cell spans them. */
static void append_table(GString *out, const struct rb_block *table) {
    g_string_append(out, "<div class=\"scroll\"><table>\n<thead>");
    for (guint i = 0; i < table->rows->len; i++) {
        const struct rb_row *row = &g_array_index(table->rows, struct rb_row, i);
        const char *tag = i == 0 ? "th" : "td";
        const bool starts = rb_row_starts_subject(table, i);
        if (starts && i > 0)
            g_string_append(out, i == 1 ? "</thead><tbody>" : "</tbody><tbody>");
        g_string_append_printf(out, "<tr%s>", class_of(row->tone));
        if (starts)
            append_element(out, tag, " rowspan=\"0\"", row->cells[0]);
        for (size_t column = 1; column < table->columns; column++)
            append_element(out, tag, table->numeric[column] ? " class=\"figure\"" : "",
                           row->cells[column]);
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</tbody></table></div>");
}

static void append_section(GString *out, const GArray *section, guint first) {
    static const char *const tags[] = {[RB_BLOCK_HEADING] = "h2",
                                       [RB_BLOCK_LINE] = "p",
                                       [RB_BLOCK_ITEM] = "li",
                                       [RB_BLOCK_COMMAND] = "pre"};
    for (guint i = first; i < section->len; i++) {
        const struct rb_block *block = &g_array_index(section, struct rb_block, i);
        const bool is_item = block->kind == RB_BLOCK_ITEM;
        if (is_item && (i == first || block[-1].kind != RB_BLOCK_ITEM))
            g_string_append(out, "<ul>");
        if (block->kind == RB_BLOCK_TABLE)
            append_table(out, block);
        else
            append_element(out, tags[block->kind], class_of(block->tone), block->text);
        if (is_item && (i + 1 == section->len || block[1].kind != RB_BLOCK_ITEM))
            g_string_append(out, "</ul>");
        g_string_append_c(out, '\n');
    }
}

static char *svg_address(GBytes *svg) {
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(svg, NULL), g_bytes_get_size(svg));
    return g_strconcat("data:image/svg+xml;base64,", encoded, NULL);
}

/* As an image, an SVG is sealed off from the page and from the other pictures' ids. */
static void append_image(GString *out, const struct rb_image *image) {
    g_autofree char *title = g_markup_escape_text(image->title, -1);
    g_autofree char *wide = svg_address(image->svg);
    if (image->phone_svg == NULL) {
        g_string_append_printf(out, "<div class=\"scroll\"><img alt=\"%s\" src=\"%s\"></div>\n",
                               title, wide);
        return;
    }
    g_autofree char *narrow = svg_address(image->phone_svg);
    g_string_append_printf(out,
                           "<picture><source media=\"(max-width: 44rem)\" srcset=\"%s\">"
                           "<img alt=\"%s\" src=\"%s\"></picture>\n",
                           narrow, title, wide);
}

static void append_further_pictures(GString *out, const GArray *images) {
    g_string_append(out, "<h2 id=\"pictures\">More pictures</h2>\n");
    for (guint i = 1; i < images->len; i++) {
        const struct rb_image *image = &g_array_index(images, struct rb_image, i);
        g_string_append(out, "<details>");
        append_element(out, "summary", "", image->title);
        append_image(out, image);
        g_string_append(out, "</details>\n");
    }
}

static void append_contents(GString *out, const rb_document *document, const GArray *images) {
    g_string_append(out, "<nav>");
    for (enum rb_section section = RB_SECTION_FAILURES; section < RB_SECTION_COUNT; section++)
        if (document->sections[section]->len > 0)
            g_string_append_printf(out, "<a href=\"#section%u\">%s</a> ", section,
                                   rb_section_name(section));
    if (images->len > 1)
        g_string_append(out, "<a href=\"#pictures\">More pictures</a>");
    g_string_append(out, "</nav>\n");
}

static void append_both_forms(GString *out, enum rb_section section, const GArray *brief,
                              const GArray *full) {
    g_string_append_printf(out, "<section id=\"section%u\">\n", section);
    append_section(out, brief, 0);
    g_string_append_printf(out, "<details><summary>%s in full</summary>\n",
                           rb_section_name(section));
    append_section(out, full, 0);
    g_string_append(out, "</details></section>\n");
}

void rb_render_html(GString *out, const rb_overview *overview, const GArray *images) {
    static const struct rb_brief_limits limits = {
        .cases = 30, .comparisons = 30, .other_rows = 15, .failures = 5, .notes = 10};
    g_autoptr(rb_document) brief = rb_describe_briefly(overview, limits);
    g_autoptr(rb_document) full = rb_describe(overview, SIZE_MAX);
    const struct rb_block *verdict =
        &g_array_index(full->sections[RB_SECTION_VERDICT], struct rb_block, 0);
    g_string_append(out, head);
    append_element(out, "title", "", rb_intern_printf("rnnbench %s", verdict->text));
    g_string_append(out, "\n</head>\n<body>\n");
    append_element(out, "h1", class_of(verdict->tone), verdict->text);
    append_section(out, full->sections[RB_SECTION_VERDICT], 1);
    append_section(out, full->sections[RB_SECTION_ANSWER], 0);
    append_contents(out, full, images);
    if (images->len > 0)
        append_image(out, &g_array_index(images, struct rb_image, 0));
    for (enum rb_section section = RB_SECTION_FAILURES; section < RB_SECTION_COUNT; section++)
        if (full->sections[section]->len > 0)
            append_both_forms(out, section, brief->sections[section], full->sections[section]);
    if (images->len > 1)
        append_further_pictures(out, images);
    g_string_append(out, "</body>\n</html>\n");
}
