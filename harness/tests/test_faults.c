/* What the checker makes of honest variations, and how it reports a fault of faulty/. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "data/rows.h"
#include "input/cases.h"
#include "tests/support.h"

#define FAULTY "--impl \"k=$BUILT/tests/faulty.so\""

#define CHECKS "grep -o '\"checks\":[^]]*'"

SCRATCH_SUITE(faults);

static struct rb_error_record first_error(const struct rb_result_record *result) {
    if (result->errors == NULL || result->errors->len == 0)
        return (struct rb_error_record){.check = "none"};
    return g_array_index(result->errors, struct rb_error_record, 0);
}

static struct rb_error_record first_error_in(const char *path) {
    g_autoptr(rb_results) results = read_results(path);
    return first_error(result_at(results, 0));
}

Test(faults, the_plugin_passes_corners_without_a_fault) {
    expect_exit(0, shell("rnnbench check " FAULTY " corners --out r.jsonl"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    for (size_t i = 0; i < results->results->len; i++)
        cr_expect_eq(result_at(results, i)->status, RB_PASS, "%s", result_at(results, i)->case_id);
}

Test(faults, a_large_cache_with_a_bound_is_no_leak) {
    expect_exit(0, shell("rnnbench check " FAULTY " --env k:FAULT=honest_large_cache "
                         "mode=rnn_relu hidden=2 seq=2 batch=1,2 --jobs 1"));
}

Test(faults, a_tanh_that_stops_just_short_of_one_passes) {
    expect_exit(0, shell("rnnbench check " FAULTY " --env k:FAULT=honest_clamped_tanh "
                         "--random 200 --seed 2 --checks values,saturation"));
}

Test(faults, honest_variations_pass_the_extremes) {
    static const char *const variations[] = {"tanh_from_sigmoid", "polynomial", "reversed_sums",
                                             "clamped_tanh"};
    expect_exit(
        0, shell("rnnbench cases battery | grep -E 'data=(large|small|pruned|swept|lasting)' | "
                 "grep -Ev 'augru|batch=(33|2048|4096)|seq=4200' >some.cases"));
    for (size_t i = 0; i < G_N_ELEMENTS(variations); i++)
        expect_exit(0, shell("rnnbench check " FAULTY " --env k:FAULT=honest_%s some.cases "
                             "--skip-checks shapes,padding,threads,memory,leaks,weights,repeat,"
                             "options,lifetime,contexts,"
                             "outputs,inplace,chunks,alternate,passes,alignment,bounds",
                             variations[i]));
}

Test(faults, a_verdict_does_not_depend_on_the_other_cases) {
    static const char *const faults[] = {"third_call", "leak_on_widening", "zero_row_loses_bias"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *check = rb_intern_printf(
            "rnnbench check " FAULTY " --env k:FAULT=%s --no-shrink --overwrite", faults[i]);
        expect_exit(1, shell("%s mode=gru hidden=8 seq=2 --out alone.jsonl", check));
        /* The plugin claims no clip, so most of them cost nothing. */
        write_file("many.cases",
                   "mode=gru hidden=1..120 seq=2 clip=1\nmode=gru hidden=7,9,8 seq=2\n");
        expect_exit(1, shell("%s many.cases --out many.jsonl", check));
        cr_expect_str_eq(expect_exit(0, shell("%s", "tail -n 1 many.jsonl | " CHECKS)).out,
                         expect_exit(0, shell("%s", "tail -n 1 alone.jsonl | " CHECKS)).out);
    }
}

Test(faults, a_kernel_of_fixed_widths_gets_the_checks_of_a_kernel) {
    expect_text(expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=third_call --env "
                                     "k:ONLY_HIDDEN=24 mode=gru hidden=24 seq=2 --no-shrink"))
                    .out,
                "repeat: on the small form mode=gru hidden=24 seq=5");
}

Test(faults, a_failure_on_a_small_form_of_the_case_reproduces) {
    expect_exit(1,
                shell("rnnbench check " FAULTY " --env k:FAULT=add_remembered mode=gru hidden=64 "
                      "seq=40 batch=32 --out r.jsonl"));
    const struct rb_error_record error = first_error_in("r.jsonl");
    cr_expect_str_eq(error.check, "accumulate");
    expect_exit(1, shell("%s --out again.jsonl", error.reproduce));
    cr_expect_str_eq(first_error_in("again.jsonl").check, "accumulate");
}

Test(faults, one_wrong_row_is_found_where_rows_repeat) {
    static const char *const large[] = {"mode=rnn_relu hidden=128 seq=40 batch=200", NULL};
    static const int rows[] = {0, 137, 199};
    g_autoptr(GArray) cases = rb_cases_load(large, NULL, NULL);
    cr_assert_lt(rb_distinct_rows(&g_array_index(cases, struct rb_case, 0).problem, false), 137);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=one_row --env k:FAULT_ROW=%d "
                             "%s --out r.jsonl --overwrite --no-shrink",
                             rows[i], large[0]));
        const struct rb_error_record error = first_error_in("r.jsonl");
        cr_expect_str_eq(error.check, "values");
        cr_expect_eq(error.row, rows[i]);
    }
}

Test(faults, a_failure_shrinks_to_the_smallest_case_and_both_commands_reproduce_it) {
    expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=from_known_sizes mode=gru "
                         "layers=3 dir=bi input=9 hidden=19 seq=5 batch=9 pass=train "
                         "--out r.jsonl >printed"));
    const struct rb_error_record error = first_error_in("r.jsonl");
    cr_assert(error.reproduce != NULL && error.smallest != NULL);
    cr_expect(
        g_str_has_suffix(error.smallest, " mode=gru layers=2 input=1 hidden=11 seq=3 batch=6"),
        "%s", error.smallest);
    expect_text(read_file("printed"), error.smallest);

    const char *const commands[] = {error.reproduce, error.smallest};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        expect_exit(1, shell("%s --out again.jsonl --overwrite", commands[i]));
        cr_expect_str_eq(first_error_in("again.jsonl").check, "values");
    }
}

Test(faults, the_smallest_case_of_a_fault_with_history_reproduces_it) {
    expect_exit(1, shell("rnnbench check " FAULTY
                         " --env k:FAULT=remembers_output_pointer mode=lstm layers=2 "
                         "hidden=9 seq=3 batch=2 --out r.jsonl"));
    const char *smallest = first_error_in("r.jsonl").smallest;
    cr_assert_not_null(smallest);
    expect_exit(1, shell("%s --out again.jsonl", smallest));
    cr_expect_str_eq(first_error_in("again.jsonl").check, "repeat");
}

Test(faults, a_dump_replays_the_failure) {
    static const char *const faults[] = {"weights_10_bits", "tanh_overflows", "dcn_ignored"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=%s mode=lstm hidden=17 seq=3 "
                             "batch=2 pass=train --dump dumps --out r.jsonl --overwrite",
                             faults[i]));
        const char *dump = first_error_in("r.jsonl").dump;
        cr_assert_not_null(dump);
        expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=%s --checks values '%s'",
                             faults[i], dump));
        expect_exit(0, shell("rnnbench check --impl naive '%s'", dump));
    }
}

Test(faults, run_gives_no_time_to_a_kernel_that_goes_wrong_while_timed) {
    expect_exit(1, shell("rnnbench run " FAULTY " --env k:FAULT=after_many_calls --checks values "
                         "mode=rnn_relu hidden=4 seq=1 --out r.jsonl"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_result_record *result = result_at(results, 0);
    cr_expect_eq(result->status, RB_FAIL);
    cr_expect_str_eq(first_error(result).check, "timed");
    cr_expect_null(result->time.samples_s);
    expect_no_text(read_file("r.jsonl"), "median_s");
}
