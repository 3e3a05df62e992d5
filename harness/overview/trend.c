/* Sorts timed results by the dates of their commits, and tells real changes from drift. */
#include "overview/trend.h"

#include "base/groups.h"
#include "base/text.h"
#include "wording/names.h"

/* Stored times differ by this much from one day to the next. */
#define DAILY_DRIFT 0.25

/* A comparison's results are left out, since their labels hold for that comparison alone. */
static bool belongs(const struct rb_result_record *result) {
    return rb_result_is_timed(result) && !rb_run_compares(result->run);
}

static const void *start_of(const void *item) {
    const struct rb_result_record *result = item;
    return belongs(result) ? rb_joined(result->run->started, "", NULL) : NULL;
}

static const void *commit_of(const void *item) {
    const struct rb_result_record *result = item;
    return belongs(result) && result->run->git_commit != NULL ? rb_commit_name(result->run)
                                                              : start_of(result);
}

/* Commit dates carry time zones, so they do not sort as text. */
static gint64 date_of(const GPtrArray *results) {
    const struct rb_run_record *run = ((const struct rb_result_record *)results->pdata[0])->run;
    const char *text = run->git_date != NULL ? run->git_date : run->started;
    g_autoptr(GDateTime) date = text != NULL ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return date != NULL ? g_date_time_to_unix(date) : 0;
}

static int by_date(const void *a, const void *b) {
    const gint64 left = date_of(*(GPtrArray *const *)a), right = date_of(*(GPtrArray *const *)b);
    return (left > right) - (left < right);
}

GArray *rb_trend_of(const GPtrArray *results) {
    rb_group_key *name_of = rb_count_distinct(results, commit_of) > 1 ? commit_of : start_of;
    g_autoptr(GPtrArray) groups = rb_group_by(results, name_of);
    g_ptr_array_sort(groups, by_date);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct rb_trend_point));
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        for (guint j = 0; j < group->len; j++) {
            const struct rb_trend_point point = {group->pdata[j], name_of(group->pdata[j]), i + 1};
            g_array_append_val(points, point);
        }
    }
    return points;
}

static bool clearly_grew(const struct rb_metric *metric, const struct rb_result_record *from,
                         const struct rb_result_record *to) {
    const double before = rb_metric_value(metric, from), after = rb_metric_value(metric, to);
    if (isnan(before) || isnan(after))
        return false;
    if (rb_metric_is_sampled(metric)) {
        const double expected =
            metric->follows_time ? before * to->time.median_s / from->time.median_s : before;
        return after - expected > fmax(expected * (DAILY_DRIFT + metric->sampling.extra_share),
                                       metric->sampling.least_change);
    }
    struct rb_comparison_record sides = {.baseline = rb_side_of(from), .candidate = rb_side_of(to)};
    const bool grew = metric->exceeds(&sides) != NULL;
    rb_comparison_record_clear(&sides);
    return grew;
}

bool rb_clearly_changed(const struct rb_metric *metric, const struct rb_result_record *first,
                        const struct rb_result_record *last) {
    return clearly_grew(metric, first, last) || clearly_grew(metric, last, first);
}
