/* Timed results in the order of their commits. */
#ifndef RB_OVERVIEW_TREND_H
#define RB_OVERVIEW_TREND_H

#include "verdict/metrics.h"

struct rb_trend_point {
    const struct rb_result_record *result;
    const char *name; /* The commit or, where commits do not differ, the run's start. */
    guint order;      /* From 1; equal for equal names. */
};

/* From one machine's results, oldest first, a struct rb_trend_point for each that `run` timed. */
GArray *rb_trend_of(const GPtrArray *results);

/* Whether a metric changed between two results by more than drift and its own noise explain. */
bool rb_clearly_changed(const struct rb_metric *metric, const struct rb_result_record *first,
                        const struct rb_result_record *last);

#endif
