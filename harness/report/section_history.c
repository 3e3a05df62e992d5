/* The cases that were timed at more than one commit. */
#include "analyze/history.h"
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "report/sections.h"

enum { LATEST_SHOWN = 5 };

static const void *line_of(const void *item) {
    const struct rb_result_record *result = ((const struct rb_moment *)item)->result;
    return rb_joined(rb_result_case_and_threads(result), "\n", result->impl);
}

static const void *name_of(const void *moment) {
    return ((const struct rb_moment *)moment)->name;
}

/* `names` holds a moment for each column. A later result takes the cell of an earlier one. */
static void add_row(GArray *rows, const GPtrArray *line, const GPtrArray *names) {
    const struct rb_result_record *first = ((const struct rb_moment *)line->pdata[0])->result;
    const struct rb_result_record *last =
        ((const struct rb_moment *)line->pdata[line->len - 1])->result;
    struct rb_row row = {
        .cells = {RB_TITLE_OF(first), first->impl, rb_intern_printf("%u", first->threads),
                  rb_intern(rb_format_change(last->time.median_s / first->time.median_s).text)}};
    for (guint i = 0; i < line->len; i++) {
        const struct rb_moment *moment = line->pdata[i];
        for (guint column = 0; column < names->len; column++) {
            if (name_of(names->pdata[column]) == moment->name)
                row.cells[4 + column] =
                    rb_intern(rb_format_seconds(moment->result->time.median_s).text);
        }
    }
    g_array_append_val(rows, row);
}

static void describe_machine(GArray *section, const rb_overview *overview,
                             const GPtrArray *results) {
    g_autoptr(GArray) history = rb_history_of(results);
    g_autoptr(GPtrArray) moments = rb_pointers_to(history);
    g_autoptr(GPtrArray) names = rb_distinct(moments, name_of);
    /* The first stays, since the change is counted from it. */
    if (names->len > LATEST_SHOWN + 1)
        g_ptr_array_remove_range(names, 1, names->len - LATEST_SHOWN - 1);
    struct rb_row titles = {.cells = {"case", "impl", ">threads", ">change"}};
    for (guint i = 0; i < names->len; i++)
        titles.cells[4 + i] = rb_intern_printf(">%s", (const char *)name_of(names->pdata[i]));

    g_autoptr(GArray) rows = rb_rows_new(titles);
    g_autoptr(GPtrArray) lines = rb_group_by(moments, line_of);
    for (guint i = 0; i < lines->len; i++) {
        if (rb_count_distinct(lines->pdata[i], name_of) > 1)
            add_row(rows, lines->pdata[i], names);
    }
    if (rows->len == 1)
        return;
    const struct rb_result_record *first = results->pdata[0];
    rb_add_block(
        section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
        rb_joined("Median time by commit", " on ", rb_overview_machine(overview, first->run)));
    rb_add_table(section, g_steal_pointer(&rows));
}

void rb_describe_history(GArray *section, const rb_overview *overview) {
    g_autoptr(GPtrArray) machines = rb_group_by(overview->history, rb_result_machine);
    for (guint i = 0; overview->superseded > 0 && i < machines->len; i++)
        describe_machine(section, overview, machines->pdata[i]);
}
