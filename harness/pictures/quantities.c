/* Reads a result's metrics as figures for an axis, and formats them. */
#include "pictures/quantities.h"

#include "base/text.h"

/* Times are drawn in milliseconds. */
static bool is_in_seconds(const struct rb_metric *metric) {
    return g_str_equal(metric->unit, "s");
}

static double scale_of(const struct rb_metric *metric) {
    return is_in_seconds(metric) ? 1e3 : 1;
}

/* Results keep an interval for the median alone. */
static struct rb_reading read_metric(const struct rb_metric *metric,
                                     const struct rb_result_record *result) {
    const struct rb_time_record *time = &result->time;
    const double scale = scale_of(metric), value = scale * rb_metric_value(metric, result);
    if (metric == &rb_metrics[RB_METRIC_TIME] && !isnan(value) && time->low_s > 0 &&
        isfinite(time->high_s))
        return (struct rb_reading){value, scale * time->low_s, scale * time->high_s};
    return (struct rb_reading){value, value, value};
}

static struct rb_reading read_throughput(const struct rb_result_record *result) {
    const struct rb_reading time = read_metric(&rb_metrics[RB_METRIC_TIME], result);
    const double work = result->gflops > 0 ? result->gflops * time.value : NAN;
    return (struct rb_reading){work / time.value, work / time.high, work / time.low};
}

static const char *format_throughput(double gflops) {
    return rb_three_digits(gflops, "");
}

const struct rb_quantity rb_throughput = {
    .name = "throughput",
    .title = "Throughput, higher is better",
    .axis = "GFLOP/s",
    .read = read_throughput,
    .format = format_throughput,
};

const struct rb_quantity rb_latency = {
    .name = "latency",
    .title = "Latency, lower is better",
    .axis = "median time (ms)",
    .may_be_logarithmic = true,
    .metric = &rb_metrics[RB_METRIC_TIME],
};

struct rb_quantity rb_quantity_of(const struct rb_metric *metric) {
    return (struct rb_quantity){
        .name = metric->name,
        .title = rb_intern_printf("%s, lower is better", metric->description),
        .axis =
            rb_intern_printf("%s (%s)", metric->title, is_in_seconds(metric) ? "ms" : metric->unit),
        .may_be_logarithmic = true,
        .metric = metric,
    };
}

struct rb_reading rb_read_quantity(const struct rb_quantity *quantity,
                                   const struct rb_result_record *result) {
    return quantity->metric != NULL ? read_metric(quantity->metric, result)
                                    : quantity->read(result);
}

const char *rb_format_quantity(const struct rb_quantity *quantity, double value) {
    const struct rb_metric *metric = quantity->metric;
    return metric != NULL ? metric->format(value / scale_of(metric)) : quantity->format(value);
}
