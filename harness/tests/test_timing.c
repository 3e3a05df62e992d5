/* Times and verdicts of whole commands, on the scripted clock of mock/scripted.c. */
#include "base/sanitizer.h"
#include "base/text.h"
#include "tests/support.h"
#include "verdict/metrics.h"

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

static void store(const char *file, const char *script, const char *arguments) {
    expect_exit(0, shell("rnnbench run --impl %s --checks values --out %s --overwrite" SMALL "%s",
                         scripted("k", script), file, arguments));
}

static rb_results *run(const char *script, const char *arguments) {
    store("r.jsonl", script, arguments);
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
    g_autoptr(rb_results) results =
        run("LOAD=0.001 OPEN=0.002 PLAN=0.003 WEIGHTS=0.005 FIRST_CALL=0.007", "");
    const struct rb_time_record *time = &result_at(results, 0)->time;
    expect_near(time->median_s, CALL_S, 1e-6);
    expect_near(time->mean_s, CALL_S, 1e-6);
    expect_near(time->p95_s, CALL_S, 1e-6);
    expect_near(time->long_run.worst_s, CALL_S, 1e-6);
    expect_near(time->open_s, 0.002, 1e-6);
    expect_near(time->plan_s, 0.003, 1e-6);
    expect_near(time->weights_s, 0.005, 1e-6);
    expect_near(time->first_call_s, 0.007 + CALL_S, 1e-6);
    expect_near(time->setup_s, 0.018 + CALL_S, 1e-6);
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
    expect_red(gate("", "CALL=2.1e-4", ""), "time");
    expect_verdict(gate("CALL=2.1e-4", "", ""), 0, RB_VERDICT_FASTER);
}

Test(timing, long_calls_keep_their_times_and_five_percent_is_red) {
    expect_same(gate("CALL=0.02", "CALL=0.02", ""));
    expect_red(gate("CALL=0.02", "CALL=0.021", ""), "time");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    expect_near(result_at(results, 0)->time.median_s, 0.02, 1e-6);
    expect_near(result_at(results, 1)->time.median_s, 0.021, 1e-6);
}

Test(timing, both_sides_follow_one_stored_plan_in_every_launch) {
    expect_red(gate("CALL=1e-4", "CALL=1.5e-4", ""), "time");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_plan *plan = &result_at(results, 0)->plan;
    cr_expect(plan->calls == 10 && plan->long_calls == 10000);
    for (size_t side = 0; side < 2; side++) {
        const struct rb_result_record *result = result_at(results, side);
        cr_expect_arr_eq(&result->plan, plan, sizeof *plan);
        cr_expect_eq(result->time.samples_s->len, 9 * plan->rounds);
        cr_expect_eq(result->time.long_run.calls, plan->long_calls);
    }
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
    expect_red(gate("", "CALL=4e-4", ""), "time");
    cr_expect_eq(launches_taken(), 9);
    expect_red(gate("", "PLAN=0.02", ""), "setup");
    cr_expect_eq(launches_taken(), 9);
}

Test(timing, each_part_of_set_up_is_judged) {
    expect_red(gate("", "LOAD=0.2", ""), "setup");
    expect_red(gate("", "OPEN=0.2", ""), "setup");
    expect_red(gate("", "PLAN=0.02", ""), "setup");
    expect_red(gate("", "WEIGHTS=0.02", ""), "setup");
    expect_red(gate("", "FIRST_CALL=0.05", ""), "setup");
    expect_red(gate("", "SECOND_CALL=0.2", ""), "setup");
}

Test(timing, microseconds_of_set_up_do_not_count) {
    expect_same(gate("", "PLAN=3e-4 WEIGHTS=3e-4 FIRST_CALL=3e-4", ""));
}

Test(timing, stalls_are_red_though_the_median_is_not) {
    static const char *const stalls[] = {"STALL_EVERY=5 STALL=1.8e-3", "STALL_EVERY=50 STALL=0.02",
                                         "STALL_EVERY=500 STALL=0.1"};
    for (size_t i = 0; i < G_N_ELEMENTS(stalls); i++) {
        expect_red(gate("CALL=1e-4", rb_joined("CALL=1e-4", " ", stalls[i]), ""), "mean worst");
        expect_same(gate("CALL=1e-4", rb_joined("CALL=1e-4", " ", stalls[i]), "--metrics time"));
    }
}

Test(timing, a_stall_is_met_if_it_comes_once_in_a_second_of_calls) {
    expect_red(gate("CALL=1.5e-3", "CALL=1.5e-3 STALL_EVERY=64 STALL=0.0435", ""), "mean worst");
    expect_red(gate("CALL=9e-4", "CALL=9e-4 STALL_EVERY=900 STALL=0.2", ""), "mean worst");
    expect_red(gate("CALL=0.02", "CALL=0.02 STALL_EVERY=64 STALL=0.576", ""), "mean worst");
}

Test(timing, the_result_says_how_rare_a_stall_it_could_have_seen) {
    expect_text(expect_exit(0, gate("CALL=0.02", "CALL=0.02 STALL_EVERY=110 STALL=1", "")).out,
                "once in 100 calls");
}

Test(timing, a_spike_that_hardly_moves_the_mean_is_red_as_the_worst_call) {
    const struct outcome outcome = gate("CALL=4e-5", "CALL=4e-5 STALL_EVERY=900 STALL=4.4e-4", "");
    expect_red(outcome, "worst");
    expect_text(outcome.out, "from 40.0 us to 480 us, at call 900");
    expect_red(gate("CALL=1.5e-3", "CALL=1.5e-3 STALL_EVERY=900 STALL=0.0165", ""), "worst");
}

Test(timing, a_worst_call_may_grow_to_twice_its_time_or_by_its_floor) {
    expect_same(gate("", "STALL_EVERY=900 STALL=1.9e-4", ""));
    expect_red(gate("", "STALL_EVERY=900 STALL=2.2e-4", ""), "worst");
    expect_same(gate("CALL=1e-5", "CALL=1e-5 STALL_EVERY=900 STALL=4e-5", ""));
    expect_red(gate("STALL_EVERY=900 STALL=4e-4", "STALL_EVERY=900 STALL=1.2e-3", ""), "worst");
}

/* Such stalls are just like the machine's. */
Test(timing, stalls_at_random_calls_are_red_in_the_mean_and_never_the_worst_call) {
    expect_red(gate("", "STALL_EVERY=64 STALL=6e-3 AT_RANDOM=1", ""), "mean");
    expect_same(gate("", "STALL_EVERY=900 STALL=2e-3 AT_RANDOM=1", ""));
    g_autoptr(rb_results) results = run("STALL_EVERY=900 STALL=2e-3 AT_RANDOM=1", "");
    expect_near(result_at(results, 0)->time.long_run.worst_s, CALL_S, 1e-6);
}

Test(timing, calls_that_slow_with_age_are_red) {
    const struct outcome outcome = gate("", "AGEING=1e-8", "");
    expect_red(outcome, "mean");
    expect_text(outcome.out, "slow with age");
}

Test(timing, a_red_mean_stays_red_while_scatter_keeps_the_time_open) {
    expect_red(gate("CALL=5e-4 SCATTER=5e-5", "CALL=5e-4 SCATTER=5e-5 STALL_EVERY=500 STALL=0.1",
                    "--metrics time,mean"),
               "mean");
}

Test(timing, run_records_the_worst_call_and_a_stored_gate_judges_it) {
    store("a.jsonl", "", "");
    g_autoptr(rb_results) results = run("STALL_EVERY=900 STALL=2e-3", "");
    const struct rb_long_run_record *long_run = &result_at(results, 0)->time.long_run;
    expect_near(long_run->worst_s, CALL_S + 2e-3, 1e-6);
    cr_expect(long_run->worst_call % 900 == 0 && long_run->calls == 5000);
    expect_text(expect_exit(3, shell("rnnbench gate a.jsonl r.jsonl --metrics worst")).out,
                "worst +");
    expect_exit(0, shell("rnnbench gate r.jsonl a.jsonl --metrics worst"));
}

Test(timing, a_stall_that_a_stored_baseline_never_reached_is_not_held_against_a_faster_kernel) {
    store("a.jsonl", "CALL=4e-4 STALL_EVERY=3000 STALL=4e-3", "");
    store("b.jsonl", "CALL=2e-4 STALL_EVERY=3000 STALL=4e-3", "");
    expect_text(expect_exit(4, shell("rnnbench gate a.jsonl b.jsonl --metrics worst")).out,
                "did not reach");
    expect_verdict(
        gate("CALL=3e-4 STALL_EVERY=4000 STALL=4e-3", "CALL=2e-4 STALL_EVERY=4000 STALL=4e-3", ""),
        0, RB_VERDICT_FASTER);
}

Test(timing, a_stall_in_the_last_call_of_a_long_run_is_red) {
    store("a.jsonl", "", "");
    g_autoptr(rb_results) steady = run("", "");
    const uint32_t last = result_at(steady, 0)->time.long_run.last_call;
    cr_expect_gt(last, result_at(steady, 0)->time.long_run.calls);
    store("b.jsonl", rb_intern_printf("STALL_EVERY=%u STALL=2e-3", last), "");
    expect_text(expect_exit(3, shell("rnnbench gate a.jsonl b.jsonl --metrics worst")).out,
                rb_intern_printf("at call %u", last));
}

Test(timing, what_only_a_longer_run_meets_is_no_regression) {
    expect_text(expect_exit(4, gate("CALL=1e-3 STALL=0.02 STALL_EVERY=3000",
                                    "CALL=2e-4 STALL=0.02 STALL_EVERY=3000", ""))
                    .out,
                "did not reach");
    store("a.jsonl", "CALL=1e-3 AGEING=2e-6", "--budget 0.5");
    store("b.jsonl", "CALL=1e-3 AGEING=2e-6", "");
    expect_text(expect_exit(4, shell("rnnbench gate a.jsonl b.jsonl --metrics mean")).out,
                "far more calls");
}

Test(timing, cold_caches_after_the_other_sides_turn_do_not_make_the_mean_red) {
    expect_same(gate("CALL=0.02", "CALL=0.0198 COLD=2e-3", ""));
}

Test(timing, a_file_is_judged_again_on_all_metrics_if_that_is_asked_for) {
    expect_same(gate("", "PLAN=0.02", "--metrics time"));
    expect_exit(0, shell("rnnbench gate r.jsonl"));
    expect_exit(3, shell("rnnbench gate r.jsonl --metrics all"));
}

Test(timing, a_baseline_from_before_plans_is_compared_without_open) {
    store("a.jsonl", "", "");
    store("b.jsonl", "OPEN=0.2", "");
    store("c.jsonl", "OPEN=0.2 PLAN=0.02", "");
    expect_exit(3, shell("rnnbench gate a.jsonl b.jsonl --metrics setup"));
    expect_exit(0, shell("sed -i 's/\"plan\":{[^}]*},//' a.jsonl && "
                         "rnnbench gate a.jsonl b.jsonl --metrics setup"));
    expect_exit(3, shell("rnnbench gate a.jsonl c.jsonl --metrics setup"));
}

Test(timing, the_same_stalls_on_both_sides_are_green) {
    expect_same(gate("STALL_EVERY=50 STALL=0.02", "STALL_EVERY=50 STALL=0.02", ""));
}

Test(timing, a_cost_for_new_lengths_is_red_if_they_vary) {
    expect_red(gate("", "NEW_LENGTHS=0.01", "lengths=varying"), "time");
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
    expect_red(gate("", "CALL=2.4e-4", "--known known"), "time");
    expect_red(gate("", "PLAN=0.02", "--known known"), "setup");
    expect_text(expect_exit(0, gate("", "", "--known known")).err, "no longer regresses");

    write_file("known", "mode=gru * slower=15%\nimpl=b * setup=50%\n");
    expect_red(gate("", "CALL=2.2e-4", "--known known"), "time");
    expect_exit(0, gate("PLAN=0.1", "PLAN=0.14", "--known known"));
    write_file("known", "* slower=15% check=values\n");
    expect_exit(2, gate("", "", "--known known"));
}
