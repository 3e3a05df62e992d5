#include "analyze/metrics.h"

#include "base/error.h"
#include "base/statistics.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"

/* What is measured includes the libraries' own buffers, so it gets some room. What is declared gets
 * none. */
#define MEASURED_SHARE 0.05
#define MEASURED_BYTES (256 << 10)

static GArray *shared(GArray *samples) {
    return samples != NULL ? g_array_ref(samples) : NULL;
}

/* Files from before set-up was sampled have only its parts. */
static double setup_of(const struct rb_time_record *time) {
    return time->setup_s > 0 ? time->setup_s : time->plan_s + time->weights_s + time->first_call_s;
}

struct rb_side_record rb_side_of(const struct rb_result_record *result) {
    const struct rb_memory_record *memory = &result->memory;
    return (struct rb_side_record){
        .impl = result->impl,
        .status = result->status,
        .median_s = result->time.median_s,
        .mean_s = result->time.mean_s,
        .setup_s = setup_of(&result->time),
        .declared = memory->declared,
        .unmeasured = memory->unmeasured,
        .excess_cpus = result->excess_cpus,
        .cache_bytes = memory->declared || !memory->unmeasured ? memory->cache_bytes : 0,
        .measured_bytes = memory->measured_bytes,
        .accuracy = result->accuracy,
        .samples_s = shared(result->time.samples_s),
        .launches = shared(result->time.launches),
    };
}

static double if_positive(double value) {
    return value > 0 && isfinite(value) ? value : NAN;
}

static double read_time(const struct rb_side_record *side) {
    return if_positive(side->median_s);
}

static double read_mean(const struct rb_side_record *side) {
    return if_positive(side->mean_s);
}

static double read_setup(const struct rb_side_record *side) {
    return if_positive(side->setup_s);
}

/* Memory is recorded while a case is timed. */
static double read_memory(const struct rb_side_record *side) {
    const bool timed = side->median_s > 0 || side->samples_s != NULL;
    return timed && (side->declared || !side->unmeasured) ? (double)side->cache_bytes : NAN;
}

static const char *format_seconds(double seconds) {
    return rb_intern(rb_format_seconds(seconds).text);
}

static const char *format_bytes(double bytes) {
    return rb_intern(rb_format_bytes(bytes < 0x1p64 ? (uint64_t)bytes : UINT64_MAX).text);
}

static const char *growth(const char *what, uint64_t before, uint64_t after, double share,
                          double slack) {
    if ((double)after <= (double)before * (1 + share) + slack)
        return NULL;
    return rb_intern_printf("%s grew by %s, from %s to %s", what,
                            rb_format_bytes(after - before).text, rb_format_bytes(before).text,
                            rb_format_bytes(after).text);
}

static const char *memory_exceeds(const struct rb_comparison_record *comparison) {
    const struct rb_side_record *a = &comparison->baseline, *b = &comparison->candidate;
    const struct rb_growth known = comparison->leeway != NULL
                                       ? comparison->leeway->of_metric[RB_METRIC_MEMORY]
                                       : (struct rb_growth){0};
    const double share = fmax(comparison->memory_threshold, known.share);
    const double bytes = (double)MAX(comparison->memory_threshold_bytes, known.bytes);
    const char *grown = NULL;
    if (a->declared && b->declared)
        grown = growth("declared cache memory", a->cache_bytes, b->cache_bytes, share, bytes);
    if (grown == NULL && !a->unmeasured && !b->unmeasured)
        grown = growth("measured memory", a->measured_bytes, b->measured_bytes,
                       share + MEASURED_SHARE, bytes + MEASURED_BYTES);
    return grown;
}

const struct rb_metric rb_metrics[] = {
    [RB_METRIC_TIME] =
        {
            .name = "time",
            .title = "median",
            .description = "Median time",
            .unit = "s",
            .read = read_time,
            .format = format_seconds,
            .red = RB_VERDICT_SLOWER,
            .red_words = "slower",
            .sampling = {.by_round = true, .trimmed = true, .weight = 2},
        },
    /* Not trimmed: a rare stall is in few launches. */
    [RB_METRIC_MEAN] =
        {
            .name = "mean",
            .title = "mean",
            .description = "Mean time",
            .unit = "s",
            .read = read_mean,
            .format = format_seconds,
            .red = RB_VERDICT_SLOWER,
            .red_words = "a slower mean call",
            .follows_time = true,
            .sampling = {.weight = 1, .doubt_allowed = 0.15},
        },
    [RB_METRIC_SETUP] =
        {
            .name = "setup",
            .title = "set-up",
            .description = "Set-up time",
            .unit = "s",
            .read = read_setup,
            .format = format_seconds,
            .red = RB_VERDICT_SLOWER,
            .red_words = "a slower set-up",
            .sampling = {.trimmed = true,
                         .weight = 1,
                         .extra_share = 0.20,
                         .least_change = 2e-3,
                         .doubt_allowed = 0.15},
        },
    [RB_METRIC_MEMORY] =
        {
            .name = "memory",
            .title = "memory",
            .description = "Cache memory",
            .unit = "B",
            .read = read_memory,
            .format = format_bytes,
            .red = RB_VERDICT_MORE_MEMORY,
            .red_words = "more memory",
            .exceeds = memory_exceeds,
        },
};

const size_t rb_metric_count = G_N_ELEMENTS(rb_metrics);
G_STATIC_ASSERT(G_N_ELEMENTS(rb_metrics) <= RB_MOST_METRICS);

const GArray *rb_metric_samples(const struct rb_metric *metric, const struct rb_side_record *side) {
    return metric->sampling.by_round ? side->samples_s
                                     : rb_launches_of(side->launches, metric->name);
}

bool rb_needs_times(rb_metric_set set) {
    for (size_t id = 0; id < rb_metric_count; id++) {
        if ((set & rb_metric_bit(id)) && rb_metric_is_sampled(&rb_metrics[id]))
            return true;
    }
    return set == 0;
}

const char *rb_metrics_text(rb_metric_set set) {
    const char *text = NULL;
    for (size_t id = 0; id < rb_metric_count; id++) {
        if (set == 0 || (set & rb_metric_bit(id)))
            text = rb_joined(text, ",", rb_metrics[id].name);
    }
    return text;
}

static bool add_named(rb_metric_set *set, const char *word, GError **error) {
    for (size_t id = 0; id < rb_metric_count; id++) {
        if (g_ascii_strcasecmp(word, rb_metrics[id].name) == 0 ||
            g_ascii_strcasecmp(word, rb_metrics[id].title) == 0) {
            *set |= rb_metric_bit(id);
            return true;
        }
    }
    return rb_bad_input(error, "unknown metric '%s'; choose from %s", rb_excerpt(word).text,
                        rb_metrics_text(0));
}

bool rb_metrics_parse(const char *list, rb_metric_set *set, GError **error) {
    *set = 0;
    if (g_str_equal(list, "all"))
        return true;
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (char **word = words; *word != NULL; word++) {
        if (!add_named(set, g_strstrip(*word), error))
            return false;
    }
    return *set != 0 || rb_bad_input(error, "name a metric: %s", rb_metrics_text(0));
}

static double median_of(const GArray *samples) {
    return samples != NULL ? rb_quantile((const double *)samples->data, samples->len, 0.5) : NAN;
}

double rb_metric_value(const struct rb_metric *metric, const struct rb_result_record *result) {
    struct rb_side_record side = rb_side_of(result);
    const double value =
        metric->read != NULL ? metric->read(&side) : median_of(rb_metric_samples(metric, &side));
    rb_side_record_clear(&side);
    return value;
}

const char *rb_metric_text(const struct rb_metric *metric, const struct rb_result_record *result) {
    const double value = rb_metric_value(metric, result);
    return isnan(value) ? NULL : metric->format(value);
}

const struct rb_metric_record *rb_judged(const struct rb_comparison_record *comparison,
                                         const struct rb_metric *metric) {
    for (size_t i = 0; i < rb_length(comparison->metrics); i++) {
        const struct rb_metric_record *record =
            &g_array_index(comparison->metrics, struct rb_metric_record, i);
        if (g_str_equal(record->name, metric->name))
            return record;
    }
    return NULL;
}

bool rb_is_red_in(const struct rb_comparison_record *comparison, const struct rb_metric *metric) {
    const struct rb_metric_record *judged = rb_judged(comparison, metric);
    const struct rb_metric_record *time = rb_judged(comparison, &rb_metrics[RB_METRIC_TIME]);
    return judged != NULL && rb_verdict_is_red(judged->verdict) &&
           !(metric->follows_time && time != NULL && rb_verdict_is_red(time->verdict));
}

const char *rb_red_metrics(const struct rb_comparison_record *comparison) {
    const char *names = NULL;
    for (size_t i = 0; i < rb_length(comparison->metrics); i++) {
        const struct rb_metric_record *record =
            &g_array_index(comparison->metrics, struct rb_metric_record, i);
        if (rb_verdict_is_red(record->verdict))
            names = rb_joined(names, ",", record->name);
    }
    return names;
}
