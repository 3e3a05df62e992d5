/* The gate's statistics, on seeded synthetic rounds. */
#include "base/rng.h"
#include "tests/support.h"
#include "verdict/evidence.h"
#include "verdict/verdict.h"

enum { ROUNDS = 5, MOST_LAUNCHES = 200, GATES = 400, SUITE = 12 };

TestSuite(verdict, .timeout = TEST_SECONDS);

/* Spreads are standard deviations of the logarithm of a time. */
struct noise {
    const char *name;
    double launch, round;
    double drift;     /* A random walk that both sides share. */
    double outliers;  /* The share of rounds that take 1 to 10 times too long. */
    double slow_mode; /* The share of launches that are 15% slower throughout. */
};

static const struct noise noises[] = {
    {"plain", 0.02, 0.02, 0, 0, 0},
    {"drift", 0.02, 0.02, 0.05, 0, 0},
    {"outliers", 0.02, 0.02, 0, 0.1, 0},
    {"two modes", 0.01, 0.02, 0, 0, 0.15},
};

static struct rb_comparison_record new_comparison(uint64_t family) {
    struct rb_comparison_record comparison = {.threshold = RB_DEFAULT_THRESHOLD,
                                              .family = family,
                                              .first_look = RB_FIRST_LOOK,
                                              .rounds = ROUNDS};
    comparison.baseline.samples_s = g_array_new(FALSE, FALSE, sizeof(double));
    comparison.candidate.samples_s = g_array_new(FALSE, FALSE, sizeof(double));
    return comparison;
}

static void add_launch(struct rb_comparison_record *comparison, const struct noise *noise,
                       double ratio, double *level, struct rb_rng *rng) {
    GArray *const sides[] = {comparison->baseline.samples_s, comparison->candidate.samples_s};
    double luck[2];
    for (size_t side = 0; side < 2; side++)
        luck[side] = (side == 1 ? ratio : 1) * exp(noise->launch * rb_rng_normal(rng)) *
                     (rb_rng_unit(rng) < noise->slow_mode ? 1.15 : 1);
    for (size_t round = 0; round < ROUNDS; round++) {
        *level += noise->drift * rb_rng_normal(rng);
        for (size_t side = 0; side < 2; side++) {
            const double spike = rb_rng_unit(rng) < noise->outliers ? 1 + 9 * rb_rng_unit(rng) : 1;
            const double seconds =
                luck[side] * spike * exp(*level + noise->round * rb_rng_normal(rng));
            g_array_append_val(sides[side], seconds);
        }
    }
}

struct tally {
    size_t verdicts[RB_VERDICT_NOT_COMPARED + 1];
    size_t covered;
};

/* Samples as a live gate does, looking again and again until there is a verdict. */
static struct tally run_gates(const struct noise *noise, double ratio, uint64_t family) {
    struct tally tally = {0};
    struct rb_rng rng = rb_rng_new(family, (uint64_t)(1000 * ratio));
    for (size_t gate = 0; gate < GATES; gate++) {
        struct rb_comparison_record comparison = new_comparison(family);
        double level = 0;
        for (size_t launches = 1; launches <= MOST_LAUNCHES; launches++) {
            add_launch(&comparison, noise, ratio, &level, &rng);
            if (!rb_is_look(&comparison, launches) && launches < MOST_LAUNCHES)
                continue;
            rb_judge_paired(&comparison);
            if (!rb_needs_more(&comparison, RB_FROM_LAUNCHES))
                break;
        }
        tally.verdicts[comparison.verdict]++;
        tally.covered += comparison.ratio.low <= ratio && ratio <= comparison.ratio.high;
        rb_comparison_record_clear(&comparison);
    }
    return tally;
}

Test(verdict, identical_sides_are_never_slower_and_the_interval_covers) {
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
        const struct tally tally = run_gates(&noises[i], 1, 1);
        cr_expect_eq(tally.verdicts[RB_VERDICT_SLOWER], 0, "%s", noises[i].name);
        cr_expect_geq(tally.verdicts[RB_VERDICT_SAME], GATES * 98 / 100, "%s", noises[i].name);
        cr_expect_geq(tally.covered, GATES * 95 / 100, "%s: %zu", noises[i].name, tally.covered);
    }
}

Test(verdict, five_percent_slower_is_caught) {
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
        const struct tally tally = run_gates(&noises[i], 1.05, 1);
        cr_expect_geq(tally.verdicts[RB_VERDICT_SLOWER], GATES * 95 / 100, "%s: %zu",
                      noises[i].name, tally.verdicts[RB_VERDICT_SLOWER]);
    }
}

Test(verdict, ten_percent_faster_is_called_faster) {
    cr_expect_eq(run_gates(&noises[0], 0.9, 1).verdicts[RB_VERDICT_FASTER], GATES);
}

/* Exactly at the threshold is the worst case for a false alarm. */
Test(verdict, repeated_looks_and_many_cases_do_not_inflate_false_alarms) {
    const double limit = 1 + RB_DEFAULT_THRESHOLD;
    cr_expect_leq(run_gates(&noises[0], limit, 1).verdicts[RB_VERDICT_SLOWER], GATES * 5 / 100);
    cr_expect_leq(run_gates(&noises[0], limit, GATES).verdicts[RB_VERDICT_SLOWER], 1);
}

static double ratio_with_one_outlier(size_t launches, uint32_t first_look) {
    struct rb_comparison_record comparison = new_comparison(1);
    comparison.first_look = first_look;
    for (size_t launch = 0; launch < launches; launch++)
        add_launch(&comparison, &(struct noise){0}, launch == 0 ? 2 : 1, &(double){0},
                   &(struct rb_rng){0});
    rb_judge_paired(&comparison);
    const double ratio = comparison.ratio.value;
    cr_expect_eq(comparison.verdict, ratio > 1 ? RB_VERDICT_INCONCLUSIVE : RB_VERDICT_SAME);
    rb_comparison_record_clear(&comparison);
    return ratio;
}

Test(verdict, times_are_trimmed_except_at_an_early_first_look) {
    cr_expect_float_eq(ratio_with_one_outlier(6, 6), pow(2, 1.0 / 6), 1e-12);
    cr_expect_float_eq(ratio_with_one_outlier(9, 6), 1, 1e-12);
    cr_expect_float_eq(ratio_with_one_outlier(6, RB_FIRST_TRIMMED_LOOK), 1, 1e-12);
}

Test(verdict, one_launch_is_no_evidence) {
    struct rb_comparison_record comparison = new_comparison(1);
    add_launch(&comparison, &noises[0], 3, &(double){0}, &(struct rb_rng){0});
    rb_judge_paired(&comparison);
    cr_expect_eq(comparison.verdict, RB_VERDICT_INCONCLUSIVE);
    rb_comparison_record_clear(&comparison);
}

static enum rb_verdict judge_apart(double ratio, double threshold) {
    struct rb_comparison_record comparison = new_comparison(1);
    struct rb_rng rng = {0};
    for (size_t launch = 0; launch < 12; launch++)
        add_launch(&comparison, &noises[0], ratio, &(double){0}, &rng);
    comparison.drift = 0.1;
    comparison.threshold = threshold;
    rb_judge_unpaired(&comparison, ROUNDS);
    const enum rb_verdict verdict = comparison.verdict;
    rb_comparison_record_clear(&comparison);
    return verdict;
}

Test(verdict, times_taken_apart_get_no_verdict_within_their_drift) {
    cr_expect_eq(judge_apart(1, 0.03), RB_VERDICT_INCONCLUSIVE);
    cr_expect_eq(judge_apart(1.12, 0.03), RB_VERDICT_INCONCLUSIVE);
    cr_expect_eq(judge_apart(1.25, 0.03), RB_VERDICT_SLOWER);
    cr_expect_eq(judge_apart(1, 0.2), RB_VERDICT_SAME);
}

static struct rb_comparison_record launched(size_t launches, double ratio) {
    struct rb_comparison_record comparison = new_comparison(1);
    struct rb_rng rng = {0};
    for (size_t launch = 0; launch < launches; launch++)
        add_launch(&comparison, &(struct noise){.round = 0.001}, ratio, &(double){0}, &rng);
    return comparison;
}

Test(verdict, a_decided_metric_stays_decided) {
    static const struct {
        double first, later;
        enum rb_verdict verdict;
    } rows[] = {{1.2, 1, RB_VERDICT_SLOWER}, {1, 1.2, RB_VERDICT_SAME}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct rb_comparison_record comparison = launched(9, rows[i].first);
        for (size_t launch = 9; launch < 100; launch++)
            add_launch(&comparison, &noises[0], rows[i].later, &(double){0}, &(struct rb_rng){0});
        rb_judge_paired(&comparison);
        cr_expect_eq(comparison.verdict, rows[i].verdict);
        cr_expect_float_eq(comparison.ratio.value, rows[i].first, 0.002);
        rb_comparison_record_clear(&comparison);
    }
}

/* Exactly at the threshold is the worst case for a false pass, too. */
Test(verdict, a_slow_down_at_the_threshold_seldom_passes) {
    for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
        const struct tally tally = run_gates(&noises[i], 1 + RB_DEFAULT_THRESHOLD, SUITE);
        cr_expect_leq(tally.verdicts[RB_VERDICT_SAME], GATES * 7 / 100, "%s: %zu", noises[i].name,
                      tally.verdicts[RB_VERDICT_SAME]);
    }
}

Test(verdict, a_metric_that_was_not_recorded_counts_only_if_it_was_asked_for) {
    struct rb_comparison_record comparison = launched(6, 1);
    comparison.baseline.unmeasured = true;
    comparison.candidate.measured_bytes = 1 << 30;
    rb_judge_paired(&comparison);
    cr_expect_eq(comparison.verdict, RB_VERDICT_SAME);
    comparison.to_judge = rb_metric_bit(RB_METRIC_MEAN);
    rb_judge_paired(&comparison);
    cr_expect_eq(comparison.verdict, RB_VERDICT_INCONCLUSIVE);
    cr_expect(!rb_needs_more(&comparison, RB_FROM_LONG_RUNS));
    rb_comparison_record_clear(&comparison);
}

Test(verdict, allocations_are_judged_beside_all_the_usual_metrics_only_if_named) {
    rb_metric_set set = 0;
    cr_expect(!rb_metrics_parse("time,tiem", &set, NULL) && !rb_metrics_parse("", &set, NULL));
    cr_assert(rb_metrics_parse("all, allocations", &set, NULL));
    cr_expect_eq(set, rb_metric_bit(rb_metric_count) - 1);
    cr_expect_eq(set & ~rb_usual_metrics(), rb_metric_bit(RB_METRIC_ALLOCATIONS));
}

Test(verdict, a_side_that_takes_more_cpus_is_never_faster_but_can_be_slower) {
    for (int slower = 0; slower < 2; slower++) {
        struct rb_comparison_record comparison = launched(9, slower ? 2 : 0.5);
        comparison.candidate.excess_cpus = true;
        rb_judge_paired(&comparison);
        cr_expect_eq(comparison.verdict, slower ? RB_VERDICT_SLOWER : RB_VERDICT_INCONCLUSIVE);
        rb_comparison_record_clear(&comparison);
    }
}

Test(verdict, student_quantiles_match_the_tables) {
    static const struct {
        size_t freedom;
        double miss, quantile;
    } table[] = {{1, 0.05, 12.706}, {2, 0.05, 4.303},   {3, 0.01, 5.841},
                 {5, 0.05, 2.571},  {10, 0.001, 4.587}, {120, 0.05, 1.980}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        cr_expect_float_eq(
            rb_half_width((struct rb_estimate){0, 1, table[i].freedom}, table[i].miss),
            table[i].quantile, 1e-3);
}

Test(verdict, the_trimmed_mean_ignores_the_extremes) {
    const struct rb_estimate estimate = rb_trimmed_mean((const double[]){100, 2, 4, 3, -50}, 5);
    cr_expect_float_eq(estimate.centre, 3, 1e-12);
    cr_expect_float_eq(estimate.error, sqrt(4.0 / 6), 1e-12);
    cr_expect_eq(estimate.freedom, 2);
}
