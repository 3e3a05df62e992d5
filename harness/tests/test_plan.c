/* The plan that follows from a pilot run, and what long runs show. */
#include "tests/support.h"
#include "timing/long_runs.h"
#include "timing/plan.h"
#include "wire/protocol.h"

TestSuite(plan, .timeout = TEST_SECONDS);

static const struct rb_plan_needs for_ratio = {.compares = true, .long_run_s = 1};

static struct rb_plan beside(double own_s, double other_s, struct rb_plan_needs needs) {
    const struct rb_pilot both[] = {{own_s}, {other_s}};
    return rb_plan_for(both[0], both, 2, needs);
}

static void expect_sound(double a_s, double b_s, struct rb_plan_needs needs) {
    const struct rb_plan a = beside(a_s, b_s, needs), b = beside(b_s, a_s, needs);
    cr_assert(a.rounds >= 2 && a.rounds <= 50, "%u rounds for %g and %g", a.rounds, a_s, b_s);
    cr_assert(a.rounds == b.rounds && a.long_turns == b.long_turns && a.long_turns >= 1);
    cr_assert(a.calls >= 1 && a.calls <= RB_MOST_CALLS && a.warm_up_calls <= RB_MOST_CALLS);
    cr_assert(a.long_calls >= 1 && a.long_calls <= RB_MOST_CALLS);
    cr_assert(!needs.cold || a.warm_up_calls == 0);
    const bool are_alike = needs.compares && fmax(a_s, b_s) <= 2 * fmin(a_s, b_s);
    if (needs.varying_lengths || are_alike)
        cr_assert_arr_eq(&a, &b, sizeof a, "%g and %g", a_s, b_s);
}

Test(plan, any_two_times_get_sound_plans_and_sides_that_are_alike_the_same) {
    static const double times[] = {0, 1e-8, 1e-6, 1e-4, 1.9e-4, 1.1e-3, 1.2e-3, 0.02, 0.2, 1000};
    for (unsigned bits = 0; bits < 8; bits++)
        for (size_t a = 0; a < G_N_ELEMENTS(times); a++)
            for (size_t b = 0; b < G_N_ELEMENTS(times); b++)
                expect_sound(times[a], times[b],
                             (struct rb_plan_needs){bits & 1, bits & 2, bits & 4, 1});
}

Test(plan, a_long_run_takes_one_or_two_seconds_and_the_slower_side_at_most_twice_that) {
    static const double times[] = {1e-5, 1e-4, 1e-3, 1.9e-3, 0.01, 0.1};
    for (size_t own = 0; own < G_N_ELEMENTS(times); own++) {
        for (size_t other = 0; other < G_N_ELEMENTS(times); other++) {
            const double seconds =
                times[own] * beside(times[own], times[other], for_ratio).long_calls;
            cr_expect(seconds > 0.99 && seconds < (own > other ? 4.01 : 2.01), "%g s of %g",
                      seconds, times[own]);
        }
    }
}

Test(plan, a_far_slower_implementation_means_fewer_rounds) {
    cr_expect_lt(beside(1e-4, 0.05, for_ratio).rounds, beside(1e-4, 1e-4, for_ratio).rounds / 4);
}

Test(plan, both_sides_warm_up_for_as_long_as_either_took_to_settle) {
    const double calls_s[] = {9e-3, 5e-3, 5e-3, 3e-3, 2e-3, 1e-3, 1e-3, 8e-3, 1e-3, 1e-3, 1e-3};
    const struct rb_pilot both[] = {{1e-3}, rb_pilot_of(calls_s, G_N_ELEMENTS(calls_s), 0)};
    cr_expect_eq(both[1].call_s, 1e-3);
    for (size_t side = 0; side < 2; side++)
        cr_expect_eq(rb_plan_for(both[side], both, 2, for_ratio).warm_up_calls, 5);
}

static void add_run(struct rb_long_runs *runs, const double *calls_s, guint count) {
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(double));
    rb_long_runs_add(runs, g_array_append_vals(calls, calls_s, count), 2 * (uint64_t)count);
}

Test(plan, the_worst_call_is_the_one_that_is_slow_in_every_run) {
    struct rb_long_runs runs = rb_long_runs_new();
    add_run(&runs, (const double[]){1, 9, 1, 4, 1, 1, 50}, 7);
    cr_expect_eq(rb_long_runs_record(&runs, 0).worst_s, 50);
    add_run(&runs, (const double[]){2, 2, 60, 6, 2, 2}, 6);
    add_run(&runs, (const double[]){1, 1, 1, 5, 1, 20, 1}, 7);
    const struct rb_long_run_record record = rb_long_runs_record(&runs, 10);
    cr_expect(record.worst_s == 3 && record.worst_call == 14 && record.calls == 6);
    cr_expect_eq(record.allocations, 2);
    rb_long_runs_clear(&runs);
}
