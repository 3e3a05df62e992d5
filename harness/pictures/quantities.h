/* What goes on a picture's axis. */
#ifndef RB_PICTURES_QUANTITIES_H
#define RB_PICTURES_QUANTITIES_H

#include "overview/standings.h"
#include "pictures/picture.h"
#include "verdict/metrics.h"

/* A figure with its interval, which is the figure itself if there is none. */
struct rb_reading {
    double value, low, high;
};

struct rb_quantity {
    const char *name, *title, *axis;
    bool may_be_logarithmic;
    /* A quantity is a metric, or else has the two functions below. */
    const struct rb_metric *metric;
    struct rb_reading (*read)(const struct rb_result_record *result);
    const char *(*format)(double value);
    const char *(*remark)(const struct rb_result_record *result); /* After the figure; optional. */
    double full_scale; /* The axis reaches at least this far. */
};

extern const struct rb_quantity rb_throughput, rb_latency;

struct rb_quantity rb_quantity_of(const struct rb_metric *metric);

/* In the unit of the axis; NaN if the result has none. */
struct rb_reading rb_read_quantity(const struct rb_quantity *quantity,
                                   const struct rb_result_record *result);
const char *rb_format_quantity(const struct rb_quantity *quantity, double value);

/* The least and most of some figures. */
struct rb_span {
    double least, most;
};

#define RB_EMPTY_SPAN ((struct rb_span){INFINITY, -INFINITY})

static inline void rb_widen(struct rb_span *span, double value) {
    if (isfinite(value))
        *span = (struct rb_span){fmin(span->least, value), fmax(span->most, value)};
}

/* Whether the span is so wide that its small figures would look like zero on a linear axis. */
static inline bool rb_span_is_wide(struct rb_span span) {
    return span.least > 0 && span.most > 30 * span.least;
}

#endif
