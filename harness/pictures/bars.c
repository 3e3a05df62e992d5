/* One figure for each case and implementation: throughput, times, error. */
#include "base/groups.h"
#include "base/text.h"
#include "overview/roofs.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"

/* Up to MOST_BARS, each implementation has its own line in a case's row. */
enum { MOST_BARS = 80, MOST_DOT_ROWS = 70 };

#define SMALLEST_SHARE 1e-4
#define LARGEST_SHARE 1e4

static struct rb_span span_of(const GPtrArray *results, const struct rb_quantity *quantity) {
    struct rb_span span = RB_EMPTY_SPAN;
    for (guint i = 0; i < results->len; i++) {
        const struct rb_reading reading = rb_read_quantity(quantity, results->pdata[i]);
        rb_widen(&span, reading.low);
        rb_widen(&span, reading.high);
    }
    return span;
}

static void add_points(struct rb_picture *picture, guint row, const GPtrArray *results,
                       const GPtrArray *impls, const struct rb_quantity *quantity) {
    for (guint i = 0; i < impls->len; i++) {
        const struct rb_result_record *result = rb_result_from(results, impls->pdata[i]);
        if (result == NULL)
            continue;
        const struct rb_reading reading = rb_read_quantity(quantity, result);
        const char *status = result->status != RB_PASS ? rb_outcome_name(result->status) : NULL;
        if (result->excess_cpus)
            status = "on extra CPUs";
        else if (status == NULL && quantity->remark != NULL)
            status = quantity->remark(result);
        const char *figure =
            isnan(reading.value) ? NULL : rb_format_quantity(quantity, reading.value);
        RB_ADD_LINE(picture, rb_joined(figure, ", ", status), row, i + 1, reading.value,
                    reading.low, reading.high);
    }
}

/* A `limit` above 0 is marked, on a logarithmic axis. */
static void add_pictures(const struct rb_gallery *gallery, const GPtrArray *results,
                         const GPtrArray *rows, const struct rb_quantity *quantity, double limit) {
    struct rb_span span = span_of(results, quantity);
    if (rows->len == 0 || !(span.most > 0))
        return;
    if (limit > 0)
        rb_widen(&span, limit);
    span.most = fmax(span.most, quantity->full_scale);
    g_autoptr(GPtrArray) impls = rb_distinct(results, rb_result_impl);
    g_autoptr(GArray) labels = rb_labels_of(rows);
    const bool spread = rows->len * impls->len <= MOST_BARS;
    struct rb_page page = {.total = rows->len, .most = spread ? MOST_BARS : MOST_DOT_ROWS};
    const struct rb_heading heading = {quantity->name,
                                       "bars",
                                       quantity->title,
                                       rb_tell_apart(labels),
                                       rb_results_caption(gallery->overview, results),
                                       &page};
    while (rb_turn_page(&page)) {
        struct rb_picture *picture = rb_add_picture(gallery, heading);
        rb_set_words(picture, "axis", quantity->axis);
        rb_set_number(picture, "least", span.least);
        rb_set_number(picture, "most", span.most);
        rb_set_number(picture, "logarithmic",
                      limit > 0 || (quantity->may_be_logarithmic && rb_span_is_wide(span)));
        if (limit > 0)
            rb_set_number(picture, "limit", limit);
        rb_add_impl_series(picture, gallery, impls);
        rb_add_rows(picture, labels, &page, spread);
        rb_begin_block(picture, "points", "row, implementation, value, low, high, as shown");
        for (guint i = 0; i < page.count; i++)
            add_points(picture, i + 1, rows->pdata[page.first + i], impls, quantity);
    }
}

void rb_picture_speeds(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) rows = rb_rows_of(results, rb_result_is_timed);
    add_pictures(gallery, results, rows, &rb_throughput, 0);
    add_pictures(gallery, results, rows, &rb_latency, 0);
}

/* Draws the times that the `latency` picture does not show already. */
void rb_picture_other_times(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) rows = rb_rows_of(results, rb_result_is_timed);
    for (size_t id = RB_METRIC_TIME + 1; id < rb_metric_count; id++) {
        const struct rb_quantity quantity = rb_quantity_of(&rb_metrics[id]);
        if (rb_metric_is_sampled(quantity.metric) && !quantity.metric->follows_time)
            add_pictures(gallery, results, rows, &quantity, 0);
    }
}

static bool has_roof(const struct rb_result_record *result) {
    return rb_own_roof(result).bound != NULL;
}

static struct rb_reading read_roof_share(const struct rb_result_record *result) {
    const double percent = has_roof(result) ? 100 * rb_own_roof(result).share : NAN;
    return (struct rb_reading){percent, percent, percent};
}

static const char *format_percent(double percent) {
    return rb_share_text(percent / 100);
}

static const char *bound_of(const struct rb_result_record *result) {
    return rb_own_roof(result).bound;
}

void rb_picture_roof_shares(const struct rb_gallery *gallery, const GPtrArray *results) {
    static const struct rb_quantity roof_share = {
        .name = "roof",
        .title = "Share of its own roof, higher is better",
        .axis = "share of the roof (%)",
        .read = read_roof_share,
        .format = format_percent,
        .remark = bound_of,
        .full_scale = 105,
    };
    g_autoptr(GPtrArray) rows = rb_rows_of(results, has_roof);
    add_pictures(gallery, results, rows, &roof_share, 0);
}

static bool has_share(const struct rb_result_record *result) {
    return !(result->error_share < 0);
}

/* An exact result and a NaN both need a place on the axis. */
static struct rb_reading read_share(const struct rb_result_record *result) {
    const double share =
        has_share(result) ? fmax(fmin(result->error_share, LARGEST_SHARE), SMALLEST_SHARE) : NAN;
    return (struct rb_reading){share, share, share};
}

static const char *format_share(double share) {
    if (share >= 1)
        return rb_three_digits(share, share >= LARGEST_SHARE ? " or more" : "");
    return rb_intern_printf("%.2g%s", share, share <= SMALLEST_SHARE ? " or less" : "");
}

static const struct rb_quantity error_share = {
    .name = "error",
    .title = "Error as a share of the tolerance, worst first",
    .axis = "worst error / tolerance",
    .may_be_logarithmic = true,
    .read = read_share,
    .format = format_share,
};

static int worst_first(const void *a, const void *b) {
    const double left = span_of(*(GPtrArray *const *)a, &error_share).most;
    const double right = span_of(*(GPtrArray *const *)b, &error_share).most;
    return (left < right) - (left > right);
}

void rb_picture_errors(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) rows = rb_rows_of(results, has_share);
    g_ptr_array_sort(rows, worst_first);
    add_pictures(gallery, results, rows, &error_share, 1);
}
