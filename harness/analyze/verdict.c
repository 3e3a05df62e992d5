#include "analyze/verdict.h"

#include <math.h>

#include "base/intern.h"
#include "base/units.h"

#define FIRST_LOOK 8

/* The chance that any interval of a whole gate, at any look, lies above the truth. */
#define FALSE_ALARM_CHANCE 0.05

/* What is measured includes the libraries' own buffers, so it gets some room. What is declared gets
 * none. */
#define MEASURED_SHARE 0.05
#define MEASURED_BYTES (256 << 10)

static size_t look_after(size_t launches) {
    return launches + launches / 2;
}

bool rb_is_look(size_t launches) {
    size_t look = FIRST_LOOK;
    while (look < launches)
        look = look_after(look);
    return look == launches;
}

/* Looks get 1/3, 1/6, 1/10... of the chance, which sums to 1 however many there are. When time runs
 * out between two looks, the later one is taken early. */
static double share_of_look(size_t launches) {
    double number = 1;
    for (size_t look = FIRST_LOOK; look < launches; look = look_after(look))
        number++;
    return 2 / ((number + 1) * (number + 2));
}

static bool decide(struct rb_comparison_record *comparison, enum rb_verdict verdict,
                   const char *reason) {
    comparison->verdict = verdict;
    comparison->reason = reason;
    return true;
}

static bool decide_by_status(struct rb_comparison_record *comparison) {
    const enum rb_outcome baseline = comparison->baseline.status;
    const enum rb_outcome candidate = comparison->candidate.status;
    if (rb_outcome_is_wrong(baseline) || rb_outcome_is_wrong(candidate))
        return decide(comparison, RB_VERDICT_WRONG, comparison->reason);
    if (baseline != RB_PASS)
        return decide(comparison, RB_VERDICT_NOT_COMPARED, comparison->reason);
    return candidate != RB_PASS && decide(comparison, RB_VERDICT_MISSING, comparison->reason);
}

static const char *growth(const char *what, uint64_t before, uint64_t after, double share,
                          double slack) {
    if ((double)after <= (double)before * (1 + share) + slack)
        return NULL;
    return rb_intern_printf("%s grew by %s, from %s to %s", what,
                            rb_format_bytes(after - before).text, rb_format_bytes(before).text,
                            rb_format_bytes(after).text);
}

static void decide_by_memory(struct rb_comparison_record *comparison) {
    const struct rb_side_record *a = &comparison->baseline, *b = &comparison->candidate;
    const double share = comparison->memory_threshold;
    if (a->samples_s == NULL || b->samples_s == NULL)
        return;
    const bool declared = a->declared && b->declared;
    const char *grown =
        declared ? growth("cache memory", a->cache_bytes, b->cache_bytes, share, 0) : NULL;
    if (grown == NULL)
        grown = growth("measured memory", a->measured_bytes, b->measured_bytes,
                       share + MEASURED_SHARE, MEASURED_BYTES);
    if (grown != NULL)
        decide(comparison, MIN(comparison->verdict, RB_VERDICT_MORE_MEMORY), grown);
}

/* Slower has to be shown, and so has not slower. Faster is not slower, and clearly so. */
static void decide_by_time(struct rb_comparison_record *comparison, double centre,
                           double half_width, const char *remedy) {
    const double limit = log1p(comparison->threshold);
    const double low = centre - half_width, high = centre + half_width;
    comparison->ratio = (struct rb_ratio){exp(centre), exp(low), exp(high)};
    if (low > limit)
        decide(comparison, RB_VERDICT_SLOWER, NULL);
    else if (!(high <= limit))
        decide(comparison, RB_VERDICT_INCONCLUSIVE, remedy);
    else
        decide(comparison, centre < -limit && high < 0 ? RB_VERDICT_FASTER : RB_VERDICT_SAME, NULL);
    decide_by_memory(comparison);
}

static bool decide_without_times(struct rb_comparison_record *comparison) {
    comparison->ratio = (struct rb_ratio){0};
    if (decide_by_status(comparison))
        return true;
    return (comparison->baseline.samples_s == NULL || comparison->candidate.samples_s == NULL) &&
           decide(comparison, RB_VERDICT_INCONCLUSIVE, "a side was checked but not timed");
}

/* An interval misses on either side. */
static double miss_chance(const struct rb_comparison_record *comparison) {
    return 2 * FALSE_ALARM_CHANCE / (double)MAX(comparison->family, 1);
}

/* Rounds of one launch share its luck with memory layout, so the launch is the unit of evidence. */
static struct rb_estimate over_launches(const GArray *samples, const GArray *divisors,
                                        uint32_t rounds) {
    const size_t count = divisors != NULL ? MIN(samples->len, divisors->len) : samples->len;
    const size_t launches = rounds > 0 ? count / rounds : 0;
    if (launches == 0)
        return (struct rb_estimate){0};
    g_autofree double *logs = g_new(double, count);
    g_autofree double *medians = g_new(double, launches);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(g_array_index(samples, double, i) /
                      (divisors != NULL ? g_array_index(divisors, double, i) : 1));
    for (size_t launch = 0; launch < launches; launch++)
        medians[launch] = rb_median(logs + launch * rounds, rounds);
    return rb_trimmed_mean(medians, launches);
}

struct rb_estimate rb_log_time(const GArray *samples_s, uint32_t rounds) {
    return over_launches(samples_s, NULL, rounds);
}

void rb_judge_paired(struct rb_comparison_record *comparison) {
    if (decide_without_times(comparison))
        return;
    const GArray *baseline = comparison->baseline.samples_s;
    const struct rb_estimate change =
        over_launches(comparison->candidate.samples_s, baseline, comparison->rounds);
    const size_t launches = baseline->len / MAX(comparison->rounds, 1);
    decide_by_time(comparison, change.centre,
                   rb_half_width(change, miss_chance(comparison) * share_of_look(launches)),
                   rb_intern_printf("the interval still spans the threshold after %zu launches; "
                                    "raise --budget or --threshold",
                                    launches));
}

bool rb_needs_more_launches(const struct rb_comparison_record *comparison) {
    const struct rb_ratio ratio = comparison->ratio;
    const double limit = 1 + comparison->threshold;
    const bool may_be_slower = ratio.low <= limit && ratio.high > limit;
    const bool only_looks_faster = ratio.value < 1 / limit && ratio.high >= 1;
    return may_be_slower || only_looks_faster;
}

void rb_judge_unpaired(struct rb_comparison_record *comparison, uint32_t candidate_rounds) {
    if (decide_without_times(comparison))
        return;
    const struct rb_estimate a = rb_log_time(comparison->baseline.samples_s, comparison->rounds);
    const struct rb_estimate b = rb_log_time(comparison->candidate.samples_s, candidate_rounds);
    const double miss = miss_chance(comparison);
    const double half_width =
        hypot(rb_half_width(a, miss), rb_half_width(b, miss)) + log1p(comparison->drift);
    decide_by_time(comparison, b.centre - a.centre, half_width,
                   rb_intern_printf("times taken apart carry %.0f%% drift; gate live, or raise "
                                    "--threshold",
                                    100 * comparison->drift));
}

void rb_judge_untimed(struct rb_comparison_record *comparison) {
    if (decide_by_status(comparison))
        return;
    const bool timed = comparison->baseline.samples_s != NULL;
    if (timed != (comparison->candidate.samples_s != NULL))
        decide(comparison, RB_VERDICT_INCONCLUSIVE, "one side was only checked, and has no memory");
    else
        decide(comparison, RB_VERDICT_SAME,
               timed ? "times were not compared" : "status alone: a check records no memory");
    decide_by_memory(comparison);
}

struct rb_side_record rb_side_of(const struct rb_result_record *result) {
    GArray *samples = result->time.samples_s;
    return (struct rb_side_record){
        .impl = result->impl,
        .status = result->status,
        .median_s = result->time.median_s,
        .declared = result->memory.declared,
        .cache_bytes = result->memory.cache_bytes,
        .measured_bytes = result->memory.measured_bytes,
        .samples_s = samples != NULL ? g_array_ref(samples) : NULL,
    };
}

void rb_explain_sides(struct rb_comparison_record *comparison, const char *baseline_reason,
                      const char *candidate_reason) {
    const bool blames_candidate = rb_outcome_is_wrong(comparison->candidate.status) ||
                                  comparison->verdict == RB_VERDICT_MISSING;
    const struct rb_side_record *side =
        blames_candidate ? &comparison->candidate : &comparison->baseline;
    const char *reason = blames_candidate ? candidate_reason : baseline_reason;
    if (side->status != RB_PASS)
        comparison->reason =
            rb_intern_printf("%s %s: %s", blames_candidate ? "candidate" : "baseline",
                             rb_outcome_name(side->status), reason != NULL ? reason : "");
}
