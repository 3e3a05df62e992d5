/* Times and verdicts of whole commands, on the scripted clock of mock/scripted.c. */
#include "analyze/metrics.h"
#include "base/sanitizer.h"
#include "base/text.h"
#include "tests/support.h"

SCRATCH_SUITE(timing);

#define SMALL " mode=lstm hidden=4 seq=5 batch=4 "
/* The script's default. */
#define CALL_S 2e-4

/* An implementation that follows a script such as "CALL=1e-3 PLAN=0.02". */
static const char *scripted(const char *label, const char *script) {
    return rb_intern_printf("%s=$BUILT/tests/scripted.so $(printf -- '--env %s:%%s ' %s "
                            "LD_PRELOAD=$BUILT/tests/scripted.so "
                            "ASAN_OPTIONS=verify_asan_link_order=0)",
                            label, label, script);
}

static struct outcome gate(const char *baseline, const char *candidate, const char *arguments) {
    return shell("rnnbench gate %s %s --no-corners --checks values --out r.jsonl --overwrite" SMALL
                 "%s",
                 scripted("a", baseline), scripted("b", candidate), arguments);
}

static rb_results *run(const char *script, const char *arguments) {
    expect_exit(0, shell("rnnbench run --impl %s --checks values --budget 0.001 --out r.jsonl "
                         "--overwrite" SMALL "%s",
                         scripted("k", script), arguments));
    return read_results("r.jsonl");
}

static const struct rb_comparison_record *only_comparison(const rb_results *results) {
    cr_assert_eq(results->comparisons->len, 1);
    return &g_array_index(results->comparisons, struct rb_comparison_record, 0);
}

static void expect_red(struct outcome outcome, const char *metrics) {
    expect_exit(3, outcome);
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const char *red = NULL;
    for (size_t id = 0; id < rb_metric_count; id++) {
        const struct rb_metric_record *record =
            rb_judged(only_comparison(results), &rb_metrics[id]);
        if (record != NULL && rb_verdict_is_red(record->verdict))
            red = rb_joined(red, " ", record->name);
    }
    cr_assert_not_null(red);
    cr_expect_str_eq(red, metrics, "%s is red, not %s:\n%s", red, metrics, outcome.out);
}

static void expect_verdict(struct outcome outcome, int code, enum rb_verdict verdict) {
    expect_exit(code, outcome);
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_eq(only_comparison(results)->verdict, verdict, "%s", outcome.out);
}

static void expect_same(struct outcome outcome) {
    expect_verdict(outcome, 0, RB_VERDICT_SAME);
}

static void expect_near(double value, double wanted, double share) {
    cr_expect_leq(fabs(value / wanted - 1), share, "%g, not %g", value, wanted);
}

Test(timing, the_record_holds_what_each_step_took) {
    g_autoptr(rb_results) results = run("PLAN=0.003 WEIGHTS=0.005 FIRST_CALL=0.007", "");
    const struct rb_time_record *time = &result_at(results, 0)->time;
    expect_near(time->median_s, CALL_S, 1e-6);
    expect_near(time->mean_s, CALL_S, 1e-6);
    expect_near(time->p95_s, CALL_S, 1e-6);
    expect_near(time->plan_s, 0.003, 1e-6);
    expect_near(time->weights_s, 0.005, 1e-6);
    expect_near(time->first_call_s, 0.007 + CALL_S, 1e-6);
    expect_near(time->setup_s, 0.015 + CALL_S, 1e-6);
    expect_near(time->cpus_used, 1, 1e-6);
    cr_expect_not(result_at(results, 0)->excess_cpus);
}

Test(timing, a_slow_clock_adds_nothing_to_a_call) {
    g_autoptr(rb_results) results = run("CALL=1e-5 CLOCK=2e-6", "");
    expect_near(result_at(results, 0)->time.median_s, 1e-5, 1e-6);
}

Test(timing, equal_sides_and_changes_within_the_threshold_are_green) {
    expect_same(gate("", "", ""));
    expect_same(gate("", "CALL=2.04e-4", ""));
}

Test(timing, five_percent_either_way_is_seen) {
    expect_red(gate("", "CALL=2.1e-4", ""), "time mean");
    expect_verdict(gate("CALL=2.1e-4", "", ""), 0, RB_VERDICT_FASTER);
}

/* Those that work share a CPU, and those that only wait take turns. */
Test(timing, long_calls_keep_their_times_and_five_percent_is_red) {
    static const char *const scripts[][2] = {{"CALL=0.02", "CALL=0.021"},
                                             {"CALL=0.02 CPUS=0", "CALL=0.021 CPUS=0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        expect_same(gate(scripts[i][0], scripts[i][0], ""));
        expect_red(gate(scripts[i][0], scripts[i][1], ""), "time mean");
        g_autoptr(rb_results) results = read_results("r.jsonl");
        expect_near(result_at(results, 0)->time.median_s, 0.02, 1e-6);
        expect_near(result_at(results, 1)->time.median_s, 0.021, 1e-6);
    }
}

static void expect_medians(double a_s, double b_s) {
    g_autoptr(rb_results) results = read_results("r.jsonl");
    expect_near(result_at(results, 0)->time.median_s, a_s, 0.002);
    expect_near(result_at(results, 1)->time.median_s, b_s, 0.002);
}

/* Taken as they come, these shared calls would differ by 2.5%. */
Test(timing, what_sharing_adds_to_long_calls_does_not_hide_a_regression) {
    expect_red(gate("CALL=0.02 SHARED=0.02", "CALL=0.021 SHARED=0.02", ""), "time mean");
    expect_medians(0.02, 0.021);
    expect_same(gate("CALL=0.02 SHARED=0.02", "CALL=0.0204 SHARED=0.02", ""));
}

/* A red time waits for the second look. Only a lengthened round gets to a worker's seventh call. */
Test(timing, shared_rounds_after_the_first_look_make_three_calls_for_each_sample) {
    expect_red(gate("CALL=0.025", "CALL=0.03 STALL=0.012 STALL_EVERY=7", ""), "time mean");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_comparison_record *comparison = only_comparison(results);
    const GArray *means = rb_metric_samples(&rb_metrics[RB_METRIC_MEAN], &comparison->candidate);
    cr_assert(comparison->rounds == 2 && means->len == 9);
    cr_expect_eq(comparison->candidate.samples_s->len, 2 * 9);
    for (size_t launch = 1; launch < means->len; launch++)
        expect_near(g_array_index(means, double, launch), launch < 6 ? 0.03 : 0.032, 1e-6);
}

Test(timing, shorter_calls_that_sharing_slows_take_turns) {
    expect_same(gate("CALL=2e-3 SHARED=1e-3", "CALL=2e-3 SHARED=2e-3", ""));
    expect_medians(2e-3, 2e-3);
    expect_red(gate("CALL=2e-3 SHARED=2e-3", "CALL=2.1e-3 SHARED=2e-3", ""), "time mean");
    expect_medians(2e-3, 2.1e-3);
}

static void expect_equal_and_changing_luck(const char *script) {
    expect_same(gate(script, rb_joined(script, " ", "LONGER=environment-than-the-other-side"), ""));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const GArray *a = only_comparison(results)->baseline.samples_s;
    const GArray *b = only_comparison(results)->candidate.samples_s;
    bool changes = false;
    for (size_t i = 0; i < a->len; i++) {
        expect_near(g_array_index(b, double, i), g_array_index(a, double, i), 1e-6);
        changes |= fabs(g_array_index(a, double, i) / g_array_index(a, double, 0) - 1) > 1e-3;
    }
    cr_expect(changes);
}

Test(timing, both_sides_have_the_same_luck_with_the_stack_and_not_for_life) {
    expect_equal_and_changing_luck("STACK=5e-5");
}

Test(timing, both_sides_have_the_same_luck_with_the_heap_and_not_in_every_launch) {
    if (RB_ADDRESS_SANITIZER)
        cr_skip_test("the sanitizer places the blocks");
    expect_equal_and_changing_luck("HEAP=5e-5");
}

static size_t launches_taken(void) {
    g_autoptr(rb_results) results = read_results("r.jsonl");
    return only_comparison(results)->baseline.samples_s->len / only_comparison(results)->rounds;
}

Test(timing, the_first_look_can_pass_a_case_and_only_a_later_one_fails_it) {
    expect_same(gate("", "", ""));
    cr_expect_eq(launches_taken(), 6);
    expect_red(gate("", "CALL=4e-4", ""), "time mean");
    cr_expect_eq(launches_taken(), 9);
    expect_red(gate("", "PLAN=0.02", ""), "setup");
    cr_expect_eq(launches_taken(), 9);
}

Test(timing, each_part_of_set_up_is_judged) {
    expect_red(gate("", "PLAN=0.02", ""), "setup");
    expect_red(gate("", "WEIGHTS=0.02", ""), "setup");
    expect_red(gate("", "FIRST_CALL=0.05", ""), "setup");
}

Test(timing, microseconds_of_set_up_do_not_count) {
    expect_same(gate("", "PLAN=3e-4 WEIGHTS=3e-4 FIRST_CALL=3e-4", ""));
}

Test(timing, stalls_are_red_in_the_mean_alone) {
    static const char *const stalls[] = {"STALL_EVERY=4 STALL=1.8e-3", "STALL_EVERY=50 STALL=0.02",
                                         "STALL_EVERY=500 STALL=0.1"};
    for (size_t i = 0; i < G_N_ELEMENTS(stalls); i++) {
        expect_red(gate("", stalls[i], ""), "mean");
        expect_same(gate("", stalls[i], "--metrics time"));
    }
}

Test(timing, a_rare_stall_is_met_in_calls_of_up_to_a_millisecond) {
    expect_red(gate("CALL=5e-4", "CALL=5e-4 STALL_EVERY=500 STALL=0.1", ""), "mean");
    expect_red(gate("CALL=9e-4", "CALL=9e-4 STALL_EVERY=900 STALL=0.2", ""), "mean");
}

Test(timing, the_same_stalls_on_both_sides_are_green) {
    expect_same(gate("STALL_EVERY=50 STALL=0.02", "STALL_EVERY=50 STALL=0.02", ""));
}

Test(timing, a_cost_for_new_lengths_is_red_if_they_vary) {
    expect_red(gate("", "NEW_LENGTHS=0.01", "lengths=varying"), "time mean");
    expect_same(gate("", "NEW_LENGTHS=0.01", "lengths=ragged"));
    expect_same(gate("", "", "lengths=varying"));
}

Test(timing, a_cost_for_new_lengths_does_not_multiply_the_length_of_a_launch) {
    g_autoptr(rb_results) results = run("NEW_LENGTHS=0.01", "lengths=varying");
    g_autoptr(rb_results) plain = run("CALL=0.0102", "lengths=varying");
    cr_expect_eq(result_at(results, 0)->time.rounds, result_at(plain, 0)->time.rounds);
}

/* Cold, a round would be over after two calls. */
Test(timing, warming_up_does_not_reach_the_median) {
    g_autoptr(rb_results) results = run("COLD=2e-3", "");
    expect_near(result_at(results, 0)->time.median_s, CALL_S, 0.01);
    expect_near(result_at(results, 0)->time.mean_s, CALL_S, 0.01);
}

Test(timing, a_pause_in_the_fall_does_not_end_the_warming_up) {
    g_autoptr(rb_results) results = run("CALL=1e-3 COLD=2e-3 COLD_CALLS=3", "");
    expect_near(result_at(results, 0)->time.median_s, 1e-3, 0.05);
}

Test(timing, long_calls_get_several_to_warm_up) {
    g_autoptr(rb_results) results = run("CALL=0.02 COLD=0.008", "");
    expect_near(result_at(results, 0)->time.median_s, 0.02, 0.03);
}

Test(timing, no_timed_call_has_the_input_of_an_earlier_one) {
    static const char *const inputs[] = {"input=16", "input=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
        g_autoptr(rb_results) results = run("REMEMBERED=1e-5", inputs[i]);
        expect_near(result_at(results, 0)->time.min_s, CALL_S, 1e-6);
    }
}

Test(timing, the_timeout_is_for_one_call_and_not_for_a_round) {
    g_autoptr(rb_results) results = run("CALL=0.06 REAL_SLEEP=0.3", "lengths=varying --timeout 1");
    cr_expect(rb_result_is_timed(result_at(results, 0)));
    cr_expect(g_file_test("slept", G_FILE_TEST_EXISTS));
}

Test(timing, instances_add_their_rates) {
    g_autoptr(rb_results) results = run("CALL=0.01", "--instances 2");
    const struct rb_result_record *result = result_at(results, 0);
    expect_near(result->time.median_s, 0.01, 1e-6);
    expect_near(result->tokens_per_s, 2 * 5 * 4 / 0.01, 1e-6);
    expect_near(result->gflops, 2e-9 * result->flops / 0.01, 1e-6);
    cr_expect_not(result->excess_cpus);
}

Test(timing, more_cpus_than_threads_are_reported_and_not_rewarded) {
    expect_verdict(gate("", "CALL=1e-4 CPUS=2", ""), 4, RB_VERDICT_INCONCLUSIVE);
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_not(result_at(results, 0)->excess_cpus);
    cr_expect(result_at(results, 1)->excess_cpus);
    cr_expect_gt(rb_length(result_at(results, 1)->warnings), 0);
}

Test(timing, a_device_is_timed_until_it_is_done_and_its_copies_apart) {
    g_autoptr(rb_results) results = run("TRANSFER=0.001 SYNCHRONISE=0.0003", "");
    const struct rb_time_record *time = &result_at(results, 0)->time;
    expect_near(time->median_s, CALL_S + 0.0003, 1e-6);
    expect_near(time->first_call_s, CALL_S + 0.0003, 1e-6);
    expect_near(time->transfer_s, 0.002, 1e-6);
}

Test(timing, a_known_regression_is_accepted_up_to_its_size) {
    write_file("known", "* slower=15% # the new cell\n");
    expect_text(expect_exit(0, gate("", "CALL=2.2e-4", "--known known")).out, "the new cell");
    expect_red(gate("", "CALL=2.4e-4", "--known known"), "time mean");
    expect_red(gate("", "PLAN=0.02", "--known known"), "setup");
    expect_text(expect_exit(0, gate("", "", "--known known")).err, "no longer regresses");

    write_file("known", "mode=gru * slower=15%\nimpl=b * setup=50%\n");
    expect_red(gate("", "CALL=2.2e-4", "--known known"), "time mean");
    expect_exit(0, gate("PLAN=0.1", "PLAN=0.14", "--known known"));
    write_file("known", "* slower=15% check=values\n");
    expect_exit(2, gate("", "", "--known known"));
}
