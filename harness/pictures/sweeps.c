/* Lines against a size that a sweep varies, against the thread count, and against commits. */
#include "base/groups.h"
#include "base/text.h"
#include "overview/trend.h"
#include "pictures/kinds.h"
#include "pictures/lines.h"

static const struct sweep_key {
    const char *name, *axis;
} keys[] = {
    {"hidden", "hidden (units)"}, {"batch", "batch (sequences)"}, {"seq", "seq (steps)"},
    {"layers", "layers"},         {"input", "input (units)"},     {"proj", "proj (units)"},
};

static GArray *points_against(const GPtrArray *results, const char *key) {
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct rb_point));
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        if (!rb_result_is_timed(result) || !isnormal(result->gflops))
            continue;
        const struct rb_label label = rb_result_label(result);
        struct rb_point point = {result, rb_label_without(label, key), rb_label_value(label, key),
                                 NULL};
        if (point.x == 0 && g_str_equal(key, "input"))
            point.x = rb_label_value(label, "hidden");
        g_array_append_val(points, point);
    }
    return points;
}

/* In a list of unrelated shapes, a few differ in one key by chance. That is no sweep. */
static bool is_sweep(const GPtrArray *panels, const GArray *points) {
    size_t on_lines = 0;
    for (guint i = 0; i < panels->len; i++)
        on_lines += ((const GPtrArray *)panels->pdata[i])->len;
    return 2 * on_lines >= points->len;
}

static bool add_sweep(const struct rb_gallery *gallery, const GPtrArray *results,
                      const struct sweep_key *key, size_t fewest_values) {
    g_autoptr(GArray) points = points_against(results, key->name);
    g_autoptr(GPtrArray) panels = rb_panels_of(points);
    g_autoptr(GPtrArray) all = rb_pointers_to(points);
    if (!is_sweep(panels, points) || rb_count_distinct(all, rb_point_x) < fewest_values)
        return false;
    const struct rb_quantity *const quantities[] = {&rb_throughput, &rb_latency};
    for (size_t i = 0; i < G_N_ELEMENTS(quantities); i++)
        rb_add_lines(
            gallery, panels,
            (struct rb_lines){.name = rb_intern_printf("%s-by-%s", quantities[i]->name, key->name),
                              .title = quantities[i]->title,
                              .x_axis = key->axis,
                              .axis = quantities[i]->axis,
                              .quantity = quantities[i],
                              .from_zero = true});
    return true;
}

static double speed_up(double time, double first) {
    return first / time;
}

void rb_picture_sweeps(const struct rb_gallery *gallery, const GPtrArray *results) {
    /* Two values make a poor line, so they are drawn only if no key has more. */
    bool drawn = false;
    for (size_t fewest_values = 3; !drawn && fewest_values >= 2; fewest_values--) {
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            drawn |= add_sweep(gallery, results, &keys[i], fewest_values);
    }

    g_autoptr(GArray) points = points_against(results, "threads");
    g_autoptr(GPtrArray) panels = rb_panels_of(points);
    rb_add_lines(gallery, panels,
                 (struct rb_lines){.name = "threads",
                                   .title = "Speed-up over the fewest threads, higher is better",
                                   .x_axis = "threads",
                                   .axis = "speed-up (times)",
                                   .quantity = &rb_latency,
                                   .relative = speed_up,
                                   .from_zero = true,
                                   .ideal = true});
}

static double percent_change(double time, double first) {
    return 100 * (time / first - 1);
}

/* The largest ratio of last to first time among the panel's lines. */
static double worst_change(const GPtrArray *panel) {
    g_autoptr(GPtrArray) lines = rb_group_by(panel, rb_point_impl);
    double worst = 0;
    for (guint i = 0; i < lines->len; i++) {
        const GPtrArray *line = lines->pdata[i];
        const struct rb_point *first = line->pdata[0], *last = line->pdata[line->len - 1];
        worst = fmax(worst, last->result->time.median_s / first->result->time.median_s);
    }
    return worst;
}

static int worst_first(const void *a, const void *b) {
    const double left = worst_change(*(GPtrArray *const *)a);
    const double right = worst_change(*(GPtrArray *const *)b);
    return (left < right) - (left > right);
}

void rb_picture_trend(const struct rb_gallery *gallery, const GPtrArray *all_results) {
    g_autoptr(GArray) moments = rb_trend_of(all_results);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct rb_point));
    for (guint i = 0; i < moments->len; i++) {
        const struct rb_trend_point *moment = &g_array_index(moments, struct rb_trend_point, i);
        const struct rb_point point = {moment->result, rb_result_label(moment->result),
                                       moment->order, moment->name};
        g_array_append_val(points, point);
    }
    g_autoptr(GPtrArray) panels = rb_panels_of(points);
    g_ptr_array_sort(panels, worst_first);
    rb_add_lines(gallery, panels,
                 (struct rb_lines){.name = "history",
                                   .title = "Median time by commit, worst first",
                                   .x_axis = "",
                                   .axis = "change from the first (%)",
                                   .quantity = &rb_latency,
                                   .relative = percent_change});
}
