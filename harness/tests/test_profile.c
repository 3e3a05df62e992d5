/* Profiles and counters. Verdicts come from the scripted clock, and the work of mock/profiled.c is
 * what the profiler then finds. */
#include "base/rng.h"
#include "base/text.h"
#include "profile/differences.h"
#include "profile/symbols.h"
#include "tests/repository_support.h"

SCRATCH_SUITE(profile);
REPOSITORY_SUITE(profiled_bisection);

#define CASE " mode=rnn_tanh hidden=2 seq=1 --checks values --out r.jsonl --overwrite "
#define PLUGIN "$BUILT/tests/profiled.so"

static const char *side(const char *label, const char *file, const char *script) {
    return rb_intern_printf(
        "%s=%s $(printf -- '--env %s:%%s ' %s "
        "LD_PRELOAD=$BUILT/tests/scripted.so ASAN_OPTIONS=verify_asan_link_order=0)",
        label, file, label, script);
}

static struct outcome gate(const char *script) {
    return shell("rnnbench gate %s %s --no-corners" CASE, side("a", PLUGIN, "CALL=1e-3"),
                 side("b", PLUGIN, script));
}

static const struct rb_comparison_record *comparison_in(const rb_results *results) {
    return rb_comparison_at(results->comparisons, 0);
}

static const char *first_named(const struct rb_causes *causes) {
    cr_assert_gt(rb_length(causes->functions), 0, "%s", causes->obstacle);
    return g_array_index(causes->functions, struct rb_function_change, 0).name;
}

static void run_profiled(const char *file, const char *work, const char *more) {
    expect_exit(0, shell("rnnbench run --impl %s --profile" CASE "%s",
                         side("k", file, rb_intern_printf("CALL=0.02 WORK=%s", work)), more));
}

static void expect_longest(const char *file, const char *work, const char *function) {
    run_profiled(file, work, "");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_profile_record *profile = &result_at(results, 0)->profile;
    cr_assert_gt(rb_length(profile->functions), 0, "%s", profile->obstacle);
    cr_expect_str_eq(g_array_index(profile->functions, struct rb_time_spent, 0).name, function);
}

Test(profile, a_red_gate_names_the_function_in_every_report) {
    const struct outcome outcome = expect_exit(3, gate("CALL=1.5e-3 WORK=inlined"));
    expect_text(outcome.out, "Grew most: inlined 0 → ");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_str_eq(first_named(&comparison_in(results)->causes), "inlined");
    cr_expect_str_eq(shell("rnnbench report r.jsonl").out, outcome.out);
    expect_text(shell("rnnbench report r.jsonl --format md").out, "| inlined | 0 → ");
    expect_text(shell("rnnbench report r.jsonl --format html").out, "<td>inlined</td>");
}

Test(profile, a_green_gate_starts_no_profiled_worker) {
    expect_exit(0, gate("CALL=1e-3 WORK=crash"));
    expect_no_text(read_file("r.jsonl"), "causes");
}

Test(profile, a_failure_under_the_profiler_leaves_the_verdict) {
    expect_text(expect_exit(3, gate("CALL=5e-3 WORK=crash")).out,
                "not profiled: b failed under the profiler");
}

Test(profile, a_gate_does_not_profile_what_takes_too_long) {
    expect_text(expect_exit(3, gate("CALL=5 WORK=crash")).out, "--profile has no such limit");
}

Test(profile, a_red_set_up_is_profiled_from_loading_on) {
    expect_text(expect_exit(3, gate("CALL=1e-3 LOAD=0.005 WORK=loading")).out, "in the set-up.");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_str_eq(first_named(&comparison_in(results)->setup_causes), "fill_table");
    cr_expect_eq(comparison_in(results)->causes.launches, 0);
}

Test(profile, a_red_worst_call_says_when_it_comes) {
    expect_exit(3, gate("CALL=1e-3 STALL_EVERY=300 STALL=3e-3"));
    expect_text(read_file("r.jsonl"), "at call 300 and then every 300 calls");
}

Test(profiled_bisection, it_ends_with_a_profile_of_its_culprit) {
    commit("1000 - 5000 -");
    expect_text(expect_exit(0, rnnbench("bisect c1 main")).out,
                "Functions whose time in a call changed");
}

Test(profile, a_thread_that_lasts_for_one_call_is_sampled) {
    run_profiled(PLUGIN, "thread", "");
    expect_text(read_file("r-profile/profile.folded"), "threads=1;on_other_thread ");
}

Test(profile, a_sleep_is_waiting_and_is_not_cut_short) {
    expect_longest(PLUGIN, "sleep", "doze > [waiting]");
}

Test(profile, names_are_demangled_and_a_stripped_file_goes_by_its_own) {
    expect_longest(PLUGIN, "mangled", "ns::mangled<int>");
    expect_text(read_file("r-profile/profile.folded"),
                "k;mode=rnn_tanh hidden=2 seq=1 threads=1;forward;ns::mangled<int> ");
    expect_text(read_file("r-profile/profile.svg"), "ns::mangled&lt;int");
    expect_exit(0, shell("strip " PLUGIN " -o bare.so"));
    expect_longest("./bare.so", "mangled", "bare.so");
}

#ifdef __x86_64__

Test(profile, page_faults_are_shown_as_such) {
    expect_longest(PLUGIN, "pages", "touch_pages > [page faults]");
}

Test(profile, a_wrong_unwind_table_costs_only_the_callers) {
    expect_longest(PLUGIN, "misleading", "misleading");
}

Test(profile, a_perf_map_names_generated_code_and_the_name_stays_text) {
    run_profiled(PLUGIN, "generated", "--env 'k:NAME=<b>`touch hit`;|\"\033'");
    expect_text(read_file("r-profile/profile.folded"), "threads=1;<b>`touch hit`,|\"\\x1b ");
    expect_no_text(shell("rnnbench report r.jsonl --format html").out, "<b>");
    expect_text(shell("rnnbench report r.jsonl --format md").out, "&lt;b&gt;\\`touch hit\\`,\\|");
    expect_exit(
        0, shell("test ! -e r-profile/hit -a -s maps && ! ls $(cat maps) 2>/dev/null | grep ."));
}

#endif

Test(profile, a_perf_map_is_read_in_any_order_and_bad_lines_are_passed_over) {
    char text[] = "2000 10 second one\n\nnonsense\n0x1000 8 first.12\n3000 0 empty\n4000";
    g_autoptr(GArray) symbols = rb_read_perf_map(text);
    cr_expect_str_eq(rb_symbol_at(symbols, 0x1007), "first");
    cr_expect_str_eq(rb_symbol_at(symbols, 0x2000), "second one");
    cr_expect_null(rb_symbol_at(symbols, 0x1008));
    cr_expect_null(rb_symbol_at(symbols, 0xfff));
    cr_expect_null(rb_symbol_at(symbols, 0x3000));
}

/* Launches of four functions, each with 5% of luck, in which the first takes `growth` longer. */
static rb_tally made_up(struct rb_rng *rng, size_t launches, double growth) {
    static const char *const names[] = {"gemv", "tanh", "copy", "rest"};
    static const double seconds[] = {0.6, 0.25, 0.1, 0.05};
    rb_tally tally = rb_tally_new(launches, 1e-4);
    for (size_t launch = 0; launch < tally.launches; launch++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            rb_tally_add(&tally, launch, rb_intern(names[i]),
                         seconds[i] * (0.95 + 0.1 * rb_rng_unit(rng)) + (i == 0 ? growth : 0));
    return tally;
}

Test(profile, only_a_difference_beyond_the_error_is_named) {
    struct rb_rng rng = rb_rng_new(1, 0);
    size_t false_names = 0, found = 0;
    for (size_t trial = 0; trial < 400; trial++) {
        const size_t launches = trial % 2 == 0 ? 5 : 40;
        g_auto(rb_tally) baseline = made_up(&rng, launches, 0);
        g_auto(rb_tally) same = made_up(&rng, launches, 0);
        g_auto(rb_tally) slower = made_up(&rng, launches, launches == 5 ? 0.3 : 0.04);
        g_autoptr(GArray) none = rb_function_changes(&baseline, &same);
        g_autoptr(GArray) some = rb_function_changes(&baseline, &slower);
        false_names += none->len > 0;
        found += some->len > 0 &&
                 g_array_index(some, struct rb_function_change, 0).name == rb_intern("gemv");
    }
    cr_expect_leq(false_names, 4);
    cr_expect_geq(found, 396);
}

static struct outcome count_with(const char *variables) {
    return expect_exit(
        0,
        shell("%s ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$BUILT/tests/software_events.so "
              "rnnbench run --impl naive --impl %s --budget 0.01 --details" CASE,
              variables, side("k", PLUGIN, "CALL=1e-3")));
}

Test(profile, counters_are_recorded_or_said_once_to_be_missing) {
    const char *refused = count_with("REFUSED=1").out;
    const char *said =
        strstr(refused, "Hardware counters are not available: perf_event_open: Permission denied");
    cr_assert_not_null(said, "%s", refused);
    expect_no_text(said + 1, "Hardware counters");
    expect_no_text(read_file("r.jsonl"), "\"cycles\"");

    const char *shown = count_with("").out;
    if (strstr(shown, "not available") != NULL)
        cr_skip_test("perf_event_open is not allowed here");
    expect_text(shown, "Hardware counters for a call");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_counters *counters = &result_at(results, 0)->time.counters;
    cr_expect(counters->cycles > 0 && counters->instructions > 0 && counters->cache_misses > 0);
}
