/* The gate's statistics, on seeded synthetic rounds. */
#include "analyze/verdict.h"
#include "base/rng.h"
#include "tests/support.h"

enum { ROUNDS = 5, MOST_LAUNCHES = 200, GATES = 400 };

TestSuite(verdict, .timeout = 300);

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
    struct rb_comparison_record comparison = {
        .threshold = RB_DEFAULT_THRESHOLD, .family = family, .rounds = ROUNDS};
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
            if (!rb_is_look(launches) && launches < MOST_LAUNCHES)
                continue;
            rb_judge_paired(&comparison);
            if (!rb_needs_more_launches(&comparison))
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
