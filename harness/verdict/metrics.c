/* The table of metrics: how each is read from a result, shown, limited and explained. */
#include "verdict/metrics.h"

#include "base/error.h"
#include "base/statistics.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"

/* Measured memory includes the libraries' own buffers, which vary, so it may grow by this much
 * beyond the threshold. Declared memory may not. */
#define MEASURED_SHARE 0.05
#define MEASURED_BYTES (256 << 10)

/* An interrupt can add this much to any call, so a worst call that grows by less is no
 * regression. */
#define LEAST_STALL_SECONDS 50e-6

/* Stored runs of the same code differ by less than this in their numbers of calls. */
#define LONGER_RUN_FACTOR 1.5

static GArray *shared(GArray *samples) {
    return samples != NULL ? g_array_ref(samples) : NULL;
}

struct rb_side_record rb_side_of(const struct rb_result_record *result) {
    const struct rb_memory_record *memory = &result->memory;
    return (struct rb_side_record){
        .impl = result->impl,
        .status = result->status,
        .median_s = result->time.median_s,
        .mean_s = result->time.mean_s,
        .setup_s = result->time.setup_s,
        .long_run = result->time.long_run,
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

static double read_worst(const struct rb_side_record *side) {
    return if_positive(side->long_run.worst_s);
}

static double read_allocations(const struct rb_side_record *side) {
    return side->long_run.calls > 0 ? side->long_run.allocations : NAN;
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

static const char *format_count(double count) {
    return rb_intern_printf("%.*g", count < 1000 ? 3 : 15, count < 1000 ? count : round(count));
}

/* An allocation in only some calls gives a fraction, which moves a little with the length of the
 * run; so the count may grow by half of itself, and at most by half an allocation. */
static const char *allocations_exceed(const struct rb_comparison_record *comparison) {
    const double before = comparison->baseline.long_run.allocations;
    const double after = comparison->candidate.long_run.allocations;
    const double known = comparison->accepted_growth != NULL
                             ? comparison->accepted_growth->of_metric[RB_METRIC_ALLOCATIONS].share
                             : 0;
    if (!(after > before * (1 + known) + fmin(before, 1) / 2))
        return NULL;
    return rb_intern_printf("allocations in a call grew from %s to %s", format_count(before),
                            format_count(after));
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
    const struct rb_growth known = comparison->accepted_growth != NULL
                                       ? comparison->accepted_growth->of_metric[RB_METRIC_MEMORY]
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

/* Ageing is named if it explains over half of the growth. */
static const char *detail_of_mean(const struct rb_comparison_record *comparison, double ratio) {
    const struct rb_long_run_record *a = &comparison->baseline.long_run;
    const struct rb_long_run_record *b = &comparison->candidate.long_run;
    if (!(log(b->ageing / a->ageing) > log(ratio) / 2))
        return NULL;
    return rb_intern_printf("as calls slow with age (%s over %u calls)",
                            rb_format_change(b->ageing).text, b->calls);
}

/* A longer run meets more stalls and more ageing even in the same code. */
static const char *confounder_of_mean(const struct rb_comparison_record *comparison) {
    return comparison->candidate.long_run.calls >
                   LONGER_RUN_FACTOR * comparison->baseline.long_run.calls
               ? "but over far more calls than the baseline's"
               : NULL;
}

static const char *detail_of_worst(const struct rb_comparison_record *comparison,
                                   double ratio G_GNUC_UNUSED) {
    const struct rb_long_run_record *run = &comparison->candidate.long_run;
    const char *later = NULL;
    if (run->worst_period > 0)
        later = rb_joined("then every", " ", rb_counted(run->worst_period, "call"));
    else if (run->worst_count > 1)
        later = rb_counted(run->worst_count - 1, "later call");
    return rb_joined(rb_intern_printf("at call %u", run->worst_call), " and ", later);
}

/* If the baseline's runs ended before that call, it might have stalled there too. */
static const char *confounder_of_worst(const struct rb_comparison_record *comparison) {
    return comparison->candidate.long_run.worst_call > comparison->baseline.long_run.last_call
               ? "which the baseline's runs did not reach"
               : NULL;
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
    /* Not trimmed: a rare stall shows in only a few runs, which trimming would drop. */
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
            .sampling = {.source = RB_FROM_LONG_RUNS, .weight = 1, .bound_slack = 0.15},
            .detail = detail_of_mean,
            .confounder = confounder_of_mean,
        },
    /* It has no interval, and so no part in the chance of a false alarm. */
    [RB_METRIC_WORST] =
        {
            .name = "worst",
            .title = "worst",
            .description = "Slowest steady call",
            .unit = "s",
            .read = read_worst,
            .format = format_seconds,
            .red = RB_VERDICT_SLOWER,
            .red_words = "a slower worst call",
            .follows_time = true,
            .sampling = {.source = RB_FROM_LONG_RUNS,
                         .is_upper_bound = true,
                         .extra_share = 1,
                         .least_change = LEAST_STALL_SECONDS},
            .detail = detail_of_worst,
            .confounder = confounder_of_worst,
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
                         .bound_slack = 0.15},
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
    [RB_METRIC_ALLOCATIONS] =
        {
            .name = "allocations",
            .title = "allocations",
            .description = "Heap allocations in a steady call",
            .unit = "count",
            .read = read_allocations,
            .format = format_count,
            .red = RB_VERDICT_MORE_MEMORY,
            .red_words = "more allocations",
            .on_request = true,
            .exceeds = allocations_exceed,
        },
};

const size_t rb_metric_count = G_N_ELEMENTS(rb_metrics);
G_STATIC_ASSERT(G_N_ELEMENTS(rb_metrics) <= RB_MOST_METRICS);

const GArray *rb_metric_samples(const struct rb_metric *metric, const struct rb_side_record *side) {
    return metric->sampling.by_round ? side->samples_s
                                     : rb_launches_of(side->launches, metric->name);
}

double rb_worst_allowed(double usual_s) {
    const struct rb_sampling *sampling = &rb_metrics[RB_METRIC_WORST].sampling;
    return usual_s + fmax(usual_s * sampling->extra_share, sampling->least_change);
}

bool rb_needs_times(rb_metric_set set) {
    for (size_t id = 0; id < rb_metric_count; id++) {
        if ((set & rb_metric_bit(id)) && rb_metric_is_sampled(&rb_metrics[id]))
            return true;
    }
    return set == 0;
}

static const char *all_names(void) {
    const char *text = NULL;
    for (size_t id = 0; id < rb_metric_count; id++)
        text = rb_joined(text, ",", rb_metrics[id].name);
    return text;
}

rb_metric_set rb_usual_metrics(void) {
    rb_metric_set set = 0;
    for (size_t id = 0; id < rb_metric_count; id++)
        set |= rb_metrics[id].on_request ? 0 : rb_metric_bit(id);
    return set;
}

static bool add_named(rb_metric_set *set, const char *word, GError **error) {
    if (g_str_equal(word, "all")) {
        *set |= rb_usual_metrics();
        return true;
    }
    for (size_t id = 0; id < rb_metric_count; id++) {
        if (g_ascii_strcasecmp(word, rb_metrics[id].name) == 0 ||
            g_ascii_strcasecmp(word, rb_metrics[id].title) == 0) {
            *set |= rb_metric_bit(id);
            return true;
        }
    }
    return rb_bad_input(error, "unknown metric '%s'; choose from %s", rb_excerpt(word).text,
                        all_names());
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
    return *set != 0 || rb_bad_input(error, "name a metric: %s", all_names());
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
