/* The table of what is measured, compared and shown. */
#ifndef RB_VERDICT_METRICS_H
#define RB_VERDICT_METRICS_H

#include "base/units.h"
#include "store/records.h"

/* The first rows, which code refers to. A further row needs no name here. */
enum rb_metric_id {
    RB_METRIC_TIME,
    RB_METRIC_MEAN,
    RB_METRIC_WORST,
    RB_METRIC_SETUP,
    RB_METRIC_MEMORY,
    RB_METRIC_ALLOCATIONS,
};

/* As many as a report has columns for. */
#define RB_MOST_METRICS 9

/* A regression that is accepted up to a size. All 0 for a metric that gets none. */
struct rb_accepted_growth {
    const char *title;
    struct rb_growth of_metric[RB_MOST_METRICS];
};

/* What gives a sampled metric one more sample. */
enum rb_source { RB_FROM_LAUNCHES, RB_FROM_LONG_RUNS };

/* How a sampled metric's launches are compared. */
struct rb_sampling {
    enum rb_source source;
    bool by_round; /* Its samples are the rounds; else one for each launch, stored by its name. */
    bool trimmed;  /* The highest and lowest launches are left out. */
    bool is_upper_bound; /* Its value is the most that was seen, and has no interval. */
    double weight;       /* Its part in the chance of a false alarm. */
    /* The limit is the threshold plus `extra_share`, or `least_change` if that is more. */
    double extra_share, least_change;
    /* A metric that the machine's own stalls disturb passes with its estimate under the limit and
     * its upper bound no further than this over it. */
    double bound_slack;
};

struct rb_metric {
    const char *name;  /* In --metrics and in result files. */
    const char *title; /* Its column's title. */
    const char *description;
    const char *unit;
    /* NaN if the side has none. Without it, the value is the median of the launches. */
    double (*read)(const struct rb_side_record *side);
    const char *(*format)(double value); /* Interned. */
    const char *red_words;               /* How a sentence words the verdict `red`. */
    enum rb_verdict red;                 /* The verdict when it is over its limit. */
    bool on_request;                     /* It is judged only if --metrics names it. */
    bool follows_time; /* It grows with `time`, so it is named only when that did not. */
    /* A metric is sampled, or else exact: then `exceeds` says how it is over its limit, if so. */
    struct rb_sampling sampling;
    const char *(*exceeds)(const struct rb_comparison_record *comparison);
    /* Either may be NULL, and give NULL. The first adds to the words for a growth by that ratio.
     * The second says why such a growth need not be the candidate's fault, which makes it
     * inconclusive. */
    const char *(*detail)(const struct rb_comparison_record *comparison, double ratio);
    const char *(*confounder)(const struct rb_comparison_record *comparison);
};

extern const struct rb_metric rb_metrics[];
extern const size_t rb_metric_count;

static inline rb_metric_set rb_metric_bit(size_t id) {
    return UINT32_C(1) << id;
}

static inline bool rb_metric_is_sampled(const struct rb_metric *metric) {
    return metric->exceeds == NULL;
}

/* The samples of a sampled metric; NULL if the side has none. */
const GArray *rb_metric_samples(const struct rb_metric *metric, const struct rb_side_record *side);

/* The slowest call that passes beside a usual one of that many seconds, at a threshold of 0. */
double rb_worst_allowed(double usual_s);

/* Whether any metric of the set is a time. */
bool rb_needs_times(rb_metric_set set);

/* The metrics that are judged without being named. */
rb_metric_set rb_usual_metrics(void);

/* Names with commas between, where "all" stands for the usual ones. */
bool rb_metrics_parse(const char *list, rb_metric_set *set, GError **error);

/* NaN if the result has none. */
double rb_metric_value(const struct rb_metric *metric, const struct rb_result_record *result);

/* The same as text, or NULL. */
const char *rb_metric_text(const struct rb_metric *metric, const struct rb_result_record *result);

/* NULL if the comparison did not judge it. */
const struct rb_metric_record *rb_judged(const struct rb_comparison_record *comparison,
                                         const struct rb_metric *metric);

/* Whether the metric is over its limit, and not merely because it follows the time. */
bool rb_is_red_in(const struct rb_comparison_record *comparison, const struct rb_metric *metric);

/* The names of the metrics that are over their limits, with commas between; or NULL. */
const char *rb_red_metrics(const struct rb_comparison_record *comparison);

/* A side as a result has it. The samples are shared, so clear it. */
struct rb_side_record rb_side_of(const struct rb_result_record *result);

#endif
