/* Each comparison's ratio of times with its interval, coloured by its verdict. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"

enum { MOST_ROWS = 70 };

enum series { SAME, FASTER, INCONCLUSIVE, RED };

/* The slots are places in the palette of plots/style.gp. */
static const struct {
    const char *label;
    guint slot;
} series[] = {
    [SAME] = {"same", 6},
    [FASTER] = {"faster", 2},
    [INCONCLUSIVE] = {"inconclusive", 3},
    [RED] = {"fails the gate", 5},
};

static enum series series_of(const struct rb_comparison_record *comparison) {
    if (comparison->verdict == RB_VERDICT_INCONCLUSIVE || rb_comparison_is_accepted(comparison))
        return INCONCLUSIVE;
    if (rb_verdict_is_red(comparison->verdict))
        return RED;
    return comparison->verdict == RB_VERDICT_FASTER || comparison->verdict == RB_VERDICT_FIXED
               ? FASTER
               : SAME;
}

/* The point is the time's, so the label says if another metric made the case slower. */
static const char *verdict_label(const struct rb_comparison_record *comparison) {
    const struct rb_metric_record *time = rb_judged(comparison, &rb_metrics[RB_METRIC_TIME]);
    if (rb_comparison_is_accepted(comparison))
        return "accepted";
    if (comparison->verdict == RB_VERDICT_SLOWER &&
        (time == NULL || time->verdict != RB_VERDICT_SLOWER))
        return rb_joined("slower", ": ", rb_red_metrics(comparison));
    return rb_verdict_words(comparison->verdict);
}

static double percent(double ratio) {
    return 100 * (ratio - 1);
}

/* An interval may run off the axis, so that one wide interval does not squeeze all the others. */
static struct rb_span axis_for(const GPtrArray *comparisons) {
    struct rb_span values = {-1, 1}, intervals = RB_EMPTY_SPAN;
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        rb_widen(&values, -100 * comparison->threshold);
        rb_widen(&values, 100 * comparison->threshold);
        if (comparison->ratio.value > 0)
            rb_widen(&values, percent(comparison->ratio.value));
        if (comparison->ratio.low > 0) {
            rb_widen(&intervals, percent(comparison->ratio.low));
            rb_widen(&intervals, percent(comparison->ratio.high));
        }
    }
    const double width = values.most - values.least;
    return (struct rb_span){CLAMP(intervals.least, values.least - width, values.least) - width / 20,
                            CLAMP(intervals.most, values.most, values.most + width) + width / 20};
}

static void add_point(struct rb_picture *picture, guint row,
                      const struct rb_comparison_record *comparison, struct rb_span axis) {
    const struct rb_ratio ratio = comparison->ratio;
    const bool measured = ratio.value > 0;
    RB_ADD_LINE(
        picture,
        rb_joined(measured ? rb_joined("time", " ", rb_format_change(ratio.value).text) : NULL,
                  "; ", verdict_label(comparison)),
        row, series_of(comparison) + 1, measured ? percent(ratio.value) : NAN,
        fmax(percent(ratio.low), axis.least), fmin(percent(ratio.high), axis.most),
        100 * comparison->threshold);
}

static const char *caption_for(const rb_overview *overview, const GPtrArray *comparisons) {
    g_autoptr(GPtrArray) runs = rb_runs_of(comparisons);
    const struct rb_comparison_record *first = comparisons->pdata[0];
    return rb_caption(overview, runs,
                      rb_intern_printf("baseline %s, candidate %s",
                                       rb_impl_description(first->run, first->baseline.impl),
                                       rb_impl_description(first->run, first->candidate.impl)));
}

void rb_picture_ratios(const struct rb_gallery *gallery, const GPtrArray *comparisons) {
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        const struct rb_label label = rb_comparison_label(comparison);
        g_array_append_val(labels, label);
    }
    const struct rb_ratio geomean = rb_summarize_some(NULL, comparisons).geomean;
    const char *mean = geomean.value > 0 ? rb_intern_printf("geometric mean %s",
                                                            rb_format_change(geomean.value).text)
                                         : "";
    const struct rb_span axis = axis_for(comparisons);
    struct rb_page page = {.total = comparisons->len, .most = MOST_ROWS};
    const struct rb_heading heading = {"ratio",
                                       "ratio",
                                       rb_pair_title(comparisons->pdata[0]),
                                       rb_joined(mean, "; ", rb_tell_apart(labels)),
                                       caption_for(gallery->overview, comparisons),
                                       &page};
    while (rb_turn_page(&page)) {
        struct rb_picture *picture = rb_add_picture(gallery, heading);
        rb_set_words(picture, "axis", "change in time (%), right is slower");
        rb_set_number(picture, "least", axis.least);
        rb_set_number(picture, "most", axis.most);
        rb_begin_block(picture, "series", "label, place in the palette");
        for (size_t i = 0; i < G_N_ELEMENTS(series); i++)
            rb_add_series(picture, series[i].label, series[i].slot);
        rb_add_rows(picture, labels, &page, false);
        rb_begin_block(picture, "points", "row, verdict, change, low, high, threshold, as shown");
        for (guint i = 0; i < page.count; i++)
            add_point(picture, i + 1, comparisons->pdata[page.first + i], axis);
    }
}
