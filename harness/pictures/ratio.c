#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "pictures/gallery.h"
#include "report/sections.h"

enum { MOST_ROWS = 70 };

/* The slots are places in the palette of plots/style.gp. */
static const struct {
    const char *label;
    guint slot;
} series[] = {
    [RB_TONE_PLAIN] = {"same", 6},
    [RB_TONE_GOOD] = {"faster", 2},
    [RB_TONE_DOUBT] = {"inconclusive", 3},
    [RB_TONE_BAD] = {"fails the gate", 5},
};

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
    RB_ADD_LINE(picture,
                rb_joined(measured ? rb_format_change(ratio.value).text : NULL, " ",
                          rb_verdict_words(comparison->verdict)),
                row, rb_verdict_tone(comparison->verdict) + 1,
                measured ? percent(ratio.value) : NAN, fmax(percent(ratio.low), axis.least),
                fmin(percent(ratio.high), axis.most), 100 * comparison->threshold);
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
        const struct rb_label label = RB_LABEL_OF(comparison);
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
