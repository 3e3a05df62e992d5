/* Each commit of a history or a bisection against the anchor, with the change points marked. */
#include "base/text.h"
#include "base/units.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"
#include "verdict/change_points.h"
#include "wording/names.h"

enum { MOST_ROWS = 70 };

/* Series count from 1. Their slots are places in the palette of plots/style.gp. */
enum series { ONE_CASE = 1, ALL_CASES, MARKED };

static double percent(double ratio) {
    return ratio > 0 ? 100 * (ratio - 1) : NAN;
}

static struct rb_span axis_for(const rb_timeline *timeline) {
    struct rb_span span = {-4, 4};
    for (size_t i = 0; i < timeline->commits->len; i++) {
        const GArray *cases = rb_commit_at(timeline, i)->against_anchor;
        for (size_t k = 0; k < rb_length(cases); k++)
            rb_widen(&span, percent(rb_comparison_at(cases, k)->ratio.value));
    }
    const double margin = (span.most - span.least) / 8;
    return (struct rb_span){span.least - margin, span.most + margin};
}

static void add_points(struct rb_picture *picture, guint row, const struct rb_commit_record *commit,
                       const char *change, struct rb_span axis) {
    const size_t cases = rb_length(commit->against_anchor);
    const double threshold =
        cases > 0 ? 100 * rb_comparison_at(commit->against_anchor, 0)->threshold : 0;
    for (size_t i = 0; cases > 1 && i < cases; i++) {
        const double value = percent(rb_comparison_at(commit->against_anchor, i)->ratio.value);
        RB_ADD_LINE(picture, "", row, ONE_CASE, value, value, value, threshold);
    }
    const struct rb_ratio mean = rb_time_against_anchor(commit);
    const char *mark = commit->mark != RB_MARK_MEASURED ? rb_mark_names[commit->mark] : change;
    const bool is_marked = change != NULL || commit->mark == RB_MARK_CULPRIT;
    RB_ADD_LINE(picture, rb_joined(rb_change_against_anchor(commit), "; ", mark), row,
                is_marked ? MARKED : ALL_CASES, percent(mean.value),
                fmax(percent(mean.low), axis.least), fmin(percent(mean.high), axis.most),
                threshold);
}

void rb_picture_commits(const struct rb_gallery *gallery, const rb_timeline *timeline) {
    g_autoptr(GArray) changes = rb_change_points(timeline);
    g_autoptr(GHashTable) words = rb_change_words(changes);
    const guint count = timeline->commits->len;
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = count; i-- > 0;)
        g_array_append_vals(
            labels,
            &(struct rb_label){.text = rb_revision_title(&rb_commit_at(timeline, i)->revision)}, 1);
    const struct rb_span axis = axis_for(timeline);
    struct rb_page page = {.total = count, .most = MOST_ROWS};
    const struct rb_heading heading = {
        "commits",
        "ratio",
        "Time by commit, the latest first",
        rb_joined("against", " ", rb_revision_title(&timeline->anchor)),
        rb_printable(rb_joined(rb_machine_name(timeline->run), "; ", timeline->run->started)),
        &page};
    while (rb_turn_page(&page)) {
        struct rb_picture *picture = rb_add_picture(gallery, heading);
        rb_set_words(picture, "axis", "change in time (%), right is slower");
        rb_set_number(picture, "least", axis.least);
        rb_set_number(picture, "most", axis.most);
        rb_begin_block(picture, "series", "label, place in the palette");
        rb_add_series(picture, "a case", 0);
        rb_add_series(picture, "all cases", 4);
        rb_add_series(picture, timeline->is_bisection ? "culprit" : "change point", 5);
        rb_add_rows(picture, labels, &page, false);
        rb_begin_block(picture, "points", "row, series, change, low, high, threshold, as shown");
        for (guint i = 0; i < page.count; i++) {
            const struct rb_commit_record *commit =
                rb_commit_at(timeline, count - 1 - page.first - i);
            add_points(picture, i + 1, commit,
                       timeline->is_bisection ? NULL : g_hash_table_lookup(words, commit), axis);
        }
    }
}
