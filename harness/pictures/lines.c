/* Groups points into panels and lines, and writes their data and axes. */
#include "pictures/lines.h"

#include "base/groups.h"
#include "base/text.h"

enum { MOST_PANELS = 12, PANEL_LABEL_WIDTH = 46, MOST_TICKS = 7, MOST_SLANTED_TICKS = 10 };

static const void *panel_of(const void *point) {
    return rb_label_key(((const struct rb_point *)point)->panel);
}

static double x_at(const GPtrArray *points, guint index) {
    return ((const struct rb_point *)points->pdata[index])->x;
}

static int by_x(const void *a, const void *b) {
    const double left = (*(struct rb_point *const *)a)->x,
                 right = (*(struct rb_point *const *)b)->x;
    return (left > right) - (left < right);
}

GPtrArray *rb_panels_of(GArray *points) {
    g_autoptr(GPtrArray) all = rb_pointers_to(points);
    g_autoptr(GPtrArray) groups = rb_group_by(all, panel_of);
    GPtrArray *panels = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];
        g_ptr_array_sort(group, by_x);
        if (x_at(group, 0) < x_at(group, group->len - 1))
            g_ptr_array_add(panels, g_ptr_array_ref(group));
    }
    return panels;
}

const void *rb_point_impl(const void *point) {
    return rb_result_impl(((const struct rb_point *)point)->result);
}

static void add_line(struct rb_picture *picture, guint panel, guint series, const GPtrArray *points,
                     const struct rb_lines *lines, struct rb_span *span) {
    double first = NAN;
    for (guint i = 0; i < points->len; i++) {
        if (i + 1 < points->len && x_at(points, i + 1) == x_at(points, i))
            continue; /* Of several points at one x, only the latest is drawn. */
        struct rb_reading reading =
            rb_read_quantity(lines->quantity, ((const struct rb_point *)points->pdata[i])->result);
        first = isnan(first) ? reading.value : first;
        if (lines->relative != NULL) {
            const double one = lines->relative(reading.low, first);
            const double other = lines->relative(reading.high, first);
            reading = (struct rb_reading){lines->relative(reading.value, first), fmin(one, other),
                                          fmax(one, other)};
        }
        rb_widen(span, reading.value);
        RB_ADD_LINE(picture, NULL, panel, series, x_at(points, i), reading.value, reading.low,
                    reading.high);
    }
}

static bool is_geometric(const GPtrArray *points) {
    const double least = x_at(points, 0), most = x_at(points, points->len - 1);
    return least > 0 && most >= 4 * least && x_at(points, points->len / 2) < 0.45 * (least + most);
}

const void *rb_point_x(const void *point) {
    return rb_intern_printf("%.0f", ((const struct rb_point *)point)->x);
}

/* A tick at each x that leaves room after the tick before it. */
static void add_x_axis(struct rb_picture *picture, GPtrArray *points) {
    g_ptr_array_sort(points, by_x);
    g_autoptr(GPtrArray) places = rb_distinct(points, rb_point_x);
    const bool slanted = ((const struct rb_point *)places->pdata[0])->tick != NULL;
    const bool logarithmic = !slanted && is_geometric(places);
    const double least = x_at(places, 0), most = x_at(places, places->len - 1);
    const double room = 1.0 / (slanted ? MOST_SLANTED_TICKS : MOST_TICKS) - 1e-9;
    double previous = -INFINITY;
    guint ticks = 0;
    rb_begin_block(picture, "ticks", "x, label");
    for (guint i = 0; i < places->len; i++) {
        const struct rb_point *point = places->pdata[i];
        const double along = logarithmic ? log(point->x / least) / log(most / least)
                                         : (point->x - least) / (most - least);
        if (i + 1 < places->len && (along - previous < room || 1 - along < room))
            continue;
        /* gnuplot takes a tick's label as a format. */
        g_autofree char *label =
            g_strcanon(g_strndup(slanted ? point->tick : rb_point_x(point), 16),
                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-:", '?');
        RB_ADD_LINE(picture, label, point->x);
        previous = along;
        ticks++;
    }
    rb_set_number(picture, "ticks", ticks);
    rb_set_number(picture, "slanted", slanted);
    rb_set_number(picture, "x_logarithmic", logarithmic);
    rb_set_number(picture, "x_least", least);
    rb_set_number(picture, "x_most", most);
}

static void add_panel_labels(struct rb_picture *picture, const GArray *labels,
                             const struct rb_page *page) {
    size_t label_lines = 1;
    rb_begin_block(picture, "panels", "label");
    for (guint i = page->first; i < page->first + page->count; i++) {
        const char *text =
            rb_wrapped(g_array_index(labels, struct rb_label, i).text, PANEL_LABEL_WIDTH, 3);
        label_lines = MAX(label_lines, rb_count_lines(text));
        rb_add_line(picture, NULL, 0, text);
    }
    rb_set_number(picture, "panels", page->count);
    rb_set_number(picture, "label_lines", (double)label_lines);
}

static void add_panels(struct rb_picture *picture, const GPtrArray *panels,
                       const struct rb_page *page, const GPtrArray *impls,
                       const struct rb_lines *lines) {
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    struct rb_span span = RB_EMPTY_SPAN;
    rb_begin_block(picture, "points", "panel, implementation, x, value, low, high");
    for (guint i = 0; i < page->count; i++) {
        GPtrArray *panel = panels->pdata[page->first + i];
        g_ptr_array_extend(points, panel, NULL, NULL);
        g_autoptr(GPtrArray) by_impl = rb_group_by(panel, rb_point_impl);
        for (guint j = 0; j < by_impl->len; j++) {
            const struct rb_point *first = rb_first_of(by_impl, j);
            add_line(picture, i + 1, rb_series_of(impls, first->result), by_impl->pdata[j], lines,
                     &span);
        }
    }
    add_x_axis(picture, points);
    rb_set_number(picture, "logarithmic",
                  lines->relative == NULL && lines->quantity->may_be_logarithmic &&
                      rb_span_is_wide(span));
}

void rb_add_lines(const struct rb_gallery *gallery, const GPtrArray *panels,
                  struct rb_lines lines) {
    if (panels->len == 0)
        return;
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    for (guint i = 0; i < panels->len; i++) {
        const GPtrArray *panel = panels->pdata[i];
        g_array_append_vals(labels, &((const struct rb_point *)panel->pdata[0])->panel, 1);
        for (guint j = 0; j < panel->len; j++)
            g_ptr_array_add(results, (void *)((const struct rb_point *)panel->pdata[j])->result);
    }
    g_autoptr(GPtrArray) impls = rb_distinct(results, rb_result_impl);
    struct rb_page page = {.total = panels->len, .most = MOST_PANELS};
    const struct rb_heading heading = {lines.name,
                                       "lines",
                                       lines.title,
                                       rb_tell_apart(labels),
                                       rb_results_caption(gallery->overview, results),
                                       &page};
    while (rb_turn_page(&page)) {
        struct rb_picture *picture = rb_add_picture(gallery, heading);
        rb_set_words(picture, "x_axis", lines.x_axis);
        rb_set_words(picture, "axis", lines.axis);
        rb_set_number(picture, "from_zero", lines.from_zero);
        rb_set_number(picture, "ideal", lines.ideal);
        rb_add_impl_series(picture, gallery, impls);
        add_panel_labels(picture, labels, &page);
        add_panels(picture, panels, &page, impls, &lines);
    }
}
