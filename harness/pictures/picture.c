/* Helpers that build a picture: pages, captions, settings and quoted blocks of data. */
#include "pictures/picture.h"

#include <math.h>
#include <string.h>

#include "base/groups.h"
#include "base/text.h"

enum { MOST_PAGES = 10, TEXT_WIDTH = 130, LONGEST_ROW_LABEL = 90, LONGEST_SERIES_LABEL = 24 };

static guint pages_needed(const struct rb_page *page) {
    return (page->total + page->most - 1) / page->most;
}

bool rb_turn_page(struct rb_page *page) {
    page->first += page->count;
    if (page->first >= page->total || page->number == MOST_PAGES)
        return false;
    /* Pages get equal lengths, so that the last is not nearly empty. */
    const guint pages_left = pages_needed(page) - page->number++;
    page->count = (page->total - page->first + pages_left - 1) / pages_left;
    return true;
}

const char *rb_wrapped(const char *text, size_t width, size_t lines) {
    g_autofree char *wrapped = g_strdup(rb_shortened(rb_printable(text), width * lines));
    char *space = NULL, *line = wrapped;
    for (char *c = wrapped; *c != '\0' && lines > 1; c = g_utf8_next_char(c)) {
        space = *c == ' ' ? c : space;
        if (space != NULL && g_utf8_pointer_to_offset(line, c) >= (glong)width) {
            *space = '\n';
            line = space + 1;
            space = NULL;
            lines--;
        }
    }
    return rb_intern(wrapped);
}

size_t rb_count_lines(const char *text) {
    size_t lines = 1;
    for (; *text != '\0'; text++)
        lines += *text == '\n';
    return lines;
}

/* gnuplot reads C escapes in a quoted field. It copies "&#x" and "]]>" into an SVG as they are, so
 * a zero-width space breaks those up. */
static void append_quoted(GString *data, const char *text) {
    g_autoptr(GString) field = g_string_new(text);
    g_string_replace(field, "\\", "\\\\", 0);
    g_string_replace(field, "\"", "\\0042", 0);
    g_string_replace(field, "\n", "\\n", 0);
    g_string_replace(field, "&#", "&\u200b#", 0);
    g_string_replace(field, "]>", "]\u200b>", 0);
    g_string_append_printf(data, "\"%s\"", field->str);
}

void rb_begin_block(struct rb_picture *picture, const char *name, const char *columns) {
    g_string_append_printf(picture->data, "%s# %s\n# (%s)\n", picture->data->len > 0 ? "\n\n" : "",
                           name, columns);
}

void rb_add_line(struct rb_picture *picture, const double *numbers, size_t count,
                 const char *text) {
    for (size_t i = 0; i < count; i++) {
        if (isfinite(numbers[i]))
            g_string_append_printf(picture->data, "%.6g\t", numbers[i]);
        else
            g_string_append(picture->data, "NaN\t");
    }
    if (text != NULL)
        append_quoted(picture->data, text);
    else
        g_string_truncate(picture->data, picture->data->len - 1);
    g_string_append_c(picture->data, '\n');
}

void rb_set_number(struct rb_picture *picture, const char *variable, double value) {
    g_string_append_printf(picture->settings, "%s = %.6g\n", variable, value);
}

void rb_set_words(struct rb_picture *picture, const char *variable, const char *words) {
    g_string_append_printf(picture->settings, "%s = \"%s\"\n", variable, words);
}

static const char *page_note(const struct rb_page *page) {
    if (page == NULL || page->count == page->total)
        return "";
    return rb_intern_printf(" (%u to %u of %u%s)", page->first + 1, page->first + page->count,
                            page->total,
                            pages_needed(page) > MOST_PAGES ? "; too many to draw all" : "");
}

struct rb_picture *rb_add_picture(const struct rb_gallery *gallery, struct rb_heading heading) {
    const guint number = heading.page != NULL ? heading.page->number : 1;
    struct rb_picture *picture = g_new(struct rb_picture, 1);
    *picture = (struct rb_picture){
        .name = rb_intern_printf("%s%s%s", heading.name, gallery->suffix,
                                 number > 1 ? rb_intern_printf("-page%u", number) : ""),
        .title =
            rb_intern_printf("%s%s", rb_wrapped(heading.title, 70, 1), page_note(heading.page)),
        .script = heading.script,
        .settings = g_string_new(NULL),
        .data = g_string_new(NULL),
    };
    g_ptr_array_add(gallery->pictures, picture);
    rb_set_words(picture, "name", picture->name);

    rb_begin_block(picture, "text", "heading, subheading, caption, its lines");
    const char *const texts[] = {picture->title, rb_wrapped(heading.subtitle, TEXT_WIDTH, 1),
                                 heading.caption};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        append_quoted(picture->data, texts[i]);
        g_string_append_c(picture->data, '\t');
    }
    RB_ADD_LINE(picture, NULL, (double)rb_count_lines(heading.caption));
    return picture;
}

void rb_picture_free(struct rb_picture *picture) {
    g_string_free(picture->settings, TRUE);
    g_string_free(picture->data, TRUE);
    g_free(picture);
}

static const void *commit_of(const void *run) {
    return rb_commit_name(run);
}

const char *rb_caption(const rb_overview *overview, const GPtrArray *runs, const char *impls) {
    const struct rb_run_record *last = runs->pdata[runs->len - 1];
    const size_t commits = rb_count_distinct(runs, commit_of);
    const char *source = commits == 0 ? NULL
                         : commits > 1
                             ? rb_counted(commits, "commit")
                             : rb_intern_printf("commit %s", rb_list_distinct(runs, commit_of));
    const char *where =
        rb_joined(rb_joined(rb_machine_name(last), "; ", source), "; ", last->started);
    const size_t wrong = rb_count_wrong(&overview->summary);
    const char *warning = rb_joined(
        wrong > 0 ? rb_intern_printf("FAILED: %s.", rb_counted(wrong, "result")) : NULL, " ",
        overview->gaps->len > 0 ? rb_joined("INCOMPLETE", ": ", overview->gaps->pdata[0]) : NULL);
    return rb_joined(
        rb_joined(rb_wrapped(where, TEXT_WIDTH, 2), "\n", rb_wrapped(impls, TEXT_WIDTH, 4)), "\n",
        rb_wrapped(warning, TEXT_WIDTH, 2));
}

static const void *description_of(const void *item) {
    const struct rb_result_record *result = item;
    return rb_impl_description(result->run, result->impl);
}

const char *rb_results_caption(const rb_overview *overview, const GPtrArray *results) {
    g_autoptr(GPtrArray) runs = rb_runs_of(results);
    return rb_caption(overview, runs, rb_list_distinct(results, description_of));
}

void rb_add_series(struct rb_picture *picture, const char *label, guint slot) {
    append_quoted(picture->data, rb_wrapped(label, LONGEST_SERIES_LABEL, 1));
    g_string_append_printf(picture->data, "\t%u\n", slot);
}

void rb_add_impl_series(struct rb_picture *picture, const struct rb_gallery *gallery,
                        const GPtrArray *impls) {
    rb_begin_block(picture, "series", "label, place in the palette");
    for (guint i = 0; i < impls->len; i++) {
        const char *label = rb_result_impl(impls->pdata[i]);
        rb_add_series(picture, label, GPOINTER_TO_UINT(g_hash_table_lookup(gallery->slots, label)));
    }
}

guint rb_series_of(const GPtrArray *impls, const struct rb_result_record *result) {
    for (guint i = 0; i < impls->len; i++) {
        if (rb_result_impl(impls->pdata[i]) == rb_result_impl(result))
            return i + 1;
    }
    return 0;
}

void rb_add_rows(struct rb_picture *picture, const GArray *labels, const struct rb_page *page,
                 bool spread) {
    glong longest = 0;
    rb_begin_block(picture, "rows", "label");
    for (guint i = page->first; i < page->first + page->count; i++) {
        const char *text =
            rb_wrapped(g_array_index(labels, struct rb_label, i).text, LONGEST_ROW_LABEL, 1);
        longest = MAX(longest, g_utf8_strlen(text, -1));
        rb_add_line(picture, NULL, 0, text);
    }
    picture->has_rows = true;
    rb_set_number(picture, "rows", page->count);
    rb_set_number(picture, "label_length", (double)longest);
    rb_set_number(picture, "spread", spread);
}
