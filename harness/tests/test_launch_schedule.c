#include <criterion/criterion.h>
#include <glib.h>

#include "tests/support.h"
#include "timing/schedule.h"

TestSuite(launch_schedule, .timeout = TEST_SECONDS);

static const struct rb_schedule_needs for_ratio = {.compares = true};

static struct rb_try_out taking(double call_s) {
    return (struct rb_try_out){.call_s = call_s, .works_alone = true, .held_bytes = 1 << 20};
}

static struct rb_schedule for_pair(struct rb_try_out a, struct rb_try_out b,
                                   struct rb_schedule_needs needs) {
    return rb_schedule_for((struct rb_try_out[]){a, b}, 2, needs);
}

static bool shares(struct rb_try_out a, struct rb_try_out b, struct rb_schedule_needs needs) {
    return for_pair(a, b, needs).shared_round.calls > 0;
}

static void expect_sound(double a_s, double b_s, struct rb_schedule_needs needs) {
    const struct rb_schedule ab = for_pair(taking(a_s), taking(b_s), needs);
    const struct rb_schedule ba = for_pair(taking(b_s), taking(a_s), needs);
    cr_assert(ab.rounds >= 1 && ab.rounds <= 1000, "%u rounds for %g and %g", ab.rounds, a_s, b_s);
    cr_assert(ab.round.calls >= 1 && ab.round.calls <= ab.round.most_calls);
    cr_assert(ab.round.most_calls <= RB_MOST_CALLS);
    cr_assert(ab.shared_round.most_calls * ab.shared_lengthening <= RB_MOST_CALLS);
    cr_assert(ab.rounds == ba.rounds && ab.round.calls == ba.round.calls &&
              ab.shared_round.calls == ba.shared_round.calls);
    cr_assert_eq(ab.round.cold, needs.cold);
    cr_assert(!needs.cold || ab.round.most_warm_seconds == 0);
    cr_assert(!needs.varying_lengths ||
              (ab.round.calls > 1 && ab.round.calls == ab.round.most_calls));
}

Test(launch_schedule, any_two_times_get_a_sound_schedule_in_either_order) {
    static const double times[] = {0, 1e-8, 1e-6, 1e-4, 3e-4, 1.1e-3, 1.2e-3, 0.02, 0.2, 1000};
    for (unsigned bits = 0; bits < 16; bits++)
        for (size_t a = 0; a < G_N_ELEMENTS(times); a++)
            for (size_t b = 0; b <= a; b++)
                expect_sound(times[a], times[b],
                             (struct rb_schedule_needs){bits & 1, bits & 2, bits & 4, bits & 8});
}

Test(launch_schedule, a_far_slower_implementation_means_fewer_rounds) {
    cr_expect_lt(for_pair(taking(1e-4), taking(0.05), for_ratio).rounds,
                 for_pair(taking(1e-4), taking(1e-4), for_ratio).rounds / 4);
}

Test(launch_schedule, a_call_of_seconds_is_made_once_in_a_launch) {
    const struct rb_try_out alone = taking(2);
    const struct rb_schedule schedule = rb_schedule_for(&alone, 1, (struct rb_schedule_needs){0});
    cr_expect(schedule.rounds == 1 && schedule.round.calls == 1);
    cr_expect(schedule.round.most_warm_seconds == 0 && !schedule.verifies_every_launch);
}

Test(launch_schedule, a_ratio_gets_more_and_shorter_rounds_and_brief_ones_are_shorter_still) {
    const struct rb_schedule times =
        for_pair(taking(1e-4), taking(1e-4), (struct rb_schedule_needs){0});
    const struct rb_schedule ratio = for_pair(taking(1e-4), taking(1e-4), for_ratio);
    cr_expect_gt(ratio.rounds, times.rounds);
    cr_expect_float_eq(ratio.rounds * ratio.round.seconds / 1e-4, 1000, 1);
    cr_expect_float_eq(times.rounds * times.round.seconds / 1e-4, 1000, 1);
    cr_expect_lt(ratio.brief_round.seconds, ratio.round.seconds);
}

Test(launch_schedule, shorter_calls_share_a_cpu_only_if_they_hold_much_memory) {
    struct rb_try_out large = taking(6e-4);
    cr_expect_not(shares(large, large, for_ratio));
    large.held_bytes = 10 << 20;
    cr_expect(shares(large, large, for_ratio));
    cr_expect_not(for_pair(large, large, for_ratio).one_takes_round);
    cr_expect(for_pair(taking(0.05), taking(0.05), for_ratio).one_takes_round);
}

Test(launch_schedule, a_trial_can_rule_sharing_out_unless_calls_are_costly) {
    const struct rb_try_out usual = taking(0.002);
    cr_expect_gt(for_pair(usual, usual, for_ratio).sharing_trial.calls, 0);
    cr_expect(shares(usual, usual,
                     (struct rb_schedule_needs){.compares = true, .shared_call_s = 0.0022}));
    cr_expect_not(
        shares(usual, usual, (struct rb_schedule_needs){.compares = true, .shared_call_s = 0.003}));
    cr_expect_eq(for_pair(taking(0.05), taking(0.05), for_ratio).sharing_trial.calls, 0);
}

Test(launch_schedule, a_shared_round_can_be_lengthened_unless_it_is_long_already) {
    cr_expect_eq(for_pair(taking(0.05), taking(0.05), for_ratio).shared_lengthening, 3);
    cr_expect_eq(for_pair(taking(0.5), taking(0.5), for_ratio).shared_lengthening, 1);
}

Test(launch_schedule, only_long_calls_of_kernels_that_are_alike_share_a_cpu) {
    const struct rb_try_out usual = taking(0.02);
    cr_expect(shares(usual, taking(0.021), for_ratio));
    cr_expect_not(shares(usual, usual, (struct rb_schedule_needs){0}));
    cr_expect_not(shares(usual, usual, (struct rb_schedule_needs){.compares = true, .cold = true}));
    cr_expect_not(shares(usual, usual,
                         (struct rb_schedule_needs){.compares = true, .on_several_cpus = true}));
    cr_expect_not(shares(taking(1e-5), taking(1e-5), for_ratio));

    struct rb_try_out unlike[] = {taking(0.06), usual, usual, usual};
    unlike[1].works_alone = false;
    unlike[2].held_bytes *= 8;
    unlike[3].huge_page_bytes = 64 << 20;
    for (size_t i = 0; i < G_N_ELEMENTS(unlike); i++)
        cr_expect(!shares(usual, unlike[i], for_ratio) && !shares(unlike[i], usual, for_ratio));
}
