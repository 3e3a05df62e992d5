/* Confidence intervals for the ratio of two sides' times, at each look: an interim analysis. */
#include "verdict/evidence.h"

/* The chance that any lower bound of a whole gate, at any look, lies above the truth. */
#define FALSE_ALARM_CHANCE 0.05
/* The chance that one case's upper bound, at any look, lies below the truth. */
#define FALSE_PASS_CHANCE 0.05

/* An interval needs two launches, whatever a file says. */
static size_t first_look(const struct rb_comparison_record *comparison) {
    return MAX(comparison->first_look, 2);
}

size_t rb_look_after(const struct rb_comparison_record *comparison, size_t launches) {
    size_t look = first_look(comparison);
    while (look <= launches)
        look += look / 2;
    return look;
}

bool rb_is_look(const struct rb_comparison_record *comparison, size_t launches) {
    return rb_look_after(comparison, launches - 1) == launches;
}

/* A look's share of the error probability. Looks get 1/3, 1/6, 1/10..., which sums to 1 however
 * many there are. When time runs out between two looks, the later one is taken early. */
static double share_of_look(const struct rb_comparison_record *comparison, size_t launches) {
    double number = 1;
    for (size_t look = first_look(comparison); look < launches;
         look = rb_look_after(comparison, look))
        number++;
    return 2 / ((number + 1) * (number + 2));
}

/* The distance to a bound that misses the truth, on its one side, with that chance. */
static double margin(struct rb_estimate estimate, double chance) {
    return rb_half_width(estimate, 2 * chance);
}

static double claim_chance(const struct rb_comparison_record *comparison, double share) {
    return FALSE_ALARM_CHANCE * share / (double)MAX(comparison->family, 1);
}

/* The rounds of one launch share a memory layout, and so are not independent samples; launches are.
 * This gives each launch's median logarithm of the samples, over the divisors if there are any. */
static GArray *launch_logs(const GArray *samples, const GArray *divisors, uint32_t rounds) {
    const size_t count = divisors != NULL ? MIN(samples->len, divisors->len) : samples->len;
    GArray *medians = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree double *logs = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(g_array_index(samples, double, i) /
                      (divisors != NULL ? g_array_index(divisors, double, i) : 1));
    for (size_t first = 0; rounds > 0 && first + rounds <= count; first += rounds) {
        const double median = rb_median(logs + first, rounds);
        g_array_append_val(medians, median);
    }
    return medians;
}

static struct rb_estimate plain_mean(const double *values, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    const double mean = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += pow(values[i] - mean, 2);
    return (struct rb_estimate){
        .centre = mean,
        .error = count > 1 ? sqrt(squares / (double)(count * (count - 1))) : 0,
        .freedom = count - 1,
    };
}

static struct rb_estimate estimate_first(const GArray *logs, size_t launches, bool trimmed) {
    if (launches == 0)
        return (struct rb_estimate){0};
    const double *values = &g_array_index(logs, double, 0);
    return trimmed ? rb_trimmed_mean(values, launches) : plain_mean(values, launches);
}

static struct rb_estimate estimate_side(const struct rb_side_record *side, uint32_t rounds,
                                        const struct rb_metric *metric) {
    g_autoptr(GArray) logs =
        launch_logs(rb_metric_samples(metric, side), NULL, metric->sampling.by_round ? rounds : 1);
    return estimate_first(logs, logs->len, metric->sampling.trimmed);
}

struct rb_estimate rb_log_time(const GArray *samples_s, uint32_t rounds) {
    g_autoptr(GArray) logs = launch_logs(samples_s, NULL, rounds);
    return estimate_first(logs, logs->len, true);
}

size_t rb_paired_launches(const struct rb_comparison_record *comparison,
                          const struct rb_metric *metric) {
    const size_t samples = MIN(rb_metric_samples(metric, &comparison->baseline)->len,
                               rb_metric_samples(metric, &comparison->candidate)->len);
    return metric->sampling.by_round ? samples / MAX(comparison->rounds, 1) : samples;
}

struct rb_evidence rb_paired_evidence(const struct rb_comparison_record *comparison,
                                      const struct rb_metric *metric, size_t launches,
                                      double share) {
    const struct rb_sampling *sampling = &metric->sampling;
    const uint32_t rounds = sampling->by_round ? comparison->rounds : 1;
    const GArray *baseline = rb_metric_samples(metric, &comparison->baseline);
    g_autoptr(GArray) logs =
        launch_logs(rb_metric_samples(metric, &comparison->candidate), baseline, rounds);
    g_autoptr(GArray) baseline_logs = launch_logs(baseline, NULL, rounds);
    /* A launch's median already ignores stalls, and trimming the few launches of an early first
     * look would cost two of five degrees of freedom. An outlier then only delays the verdict. */
    const bool are_few = sampling->by_round && comparison->first_look < RB_FIRST_TRIMMED_LOOK &&
                         launches <= comparison->first_look;
    const struct rb_estimate change = estimate_first(logs, launches, sampling->trimmed && !are_few);
    const double look = share_of_look(comparison, launches);
    const double wide = margin(change, claim_chance(comparison, share) * look);
    return (struct rb_evidence){
        .centre = change.centre,
        .claim_low = change.centre - wide,
        .claim_high = change.centre + wide,
        .pass_high = change.centre + margin(change, FALSE_PASS_CHANCE * look),
        .baseline = estimate_first(baseline_logs, launches, sampling->trimmed).centre,
        .launches = launches,
    };
}

struct rb_evidence rb_unpaired_evidence(const struct rb_comparison_record *comparison,
                                        uint32_t candidate_rounds, const struct rb_metric *metric,
                                        double share) {
    const struct rb_estimate a = estimate_side(&comparison->baseline, comparison->rounds, metric);
    const struct rb_estimate b = estimate_side(&comparison->candidate, candidate_rounds, metric);
    const double centre = b.centre - a.centre, drift = log1p(comparison->drift);
    const double chance = claim_chance(comparison, share);
    const double wide = hypot(margin(a, chance), margin(b, chance)) + drift;
    const double narrow = hypot(margin(a, FALSE_PASS_CHANCE), margin(b, FALSE_PASS_CHANCE)) + drift;
    return (struct rb_evidence){
        .centre = centre,
        .claim_low = centre - wide,
        .claim_high = centre + wide,
        .pass_high = centre + narrow,
        .baseline = a.centre,
    };
}
