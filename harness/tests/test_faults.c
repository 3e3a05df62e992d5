/* Proves the checker on the faults planted in faulty/, of which it knows nothing. */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>

#include "base/sanitizer.h"
#include "base/text.h"
#include "check/checks.h"
#include "data/rows.h"
#include "input/cases.h"
#include "tests/support.h"

#define FAULTY "--impl \"k=$BUILT/tests/faulty.so\""

/* What most faults need. */
#define USUAL_CASES "(lstm|gru) layers=2 input=5 hidden=7 seq=4 batch=3"

SCRATCH_SUITE(faults);

/* Arrays, because Criterion copies each one to another process. */
struct planted {
    char fault[32], check[16];
    /* Saves time: only the cases of `corners` and `battery` whose id matches this are tried. */
    char among[64];
};

static struct planted planted[] = {
    /* Arithmetic. */
    {"sigmoid_nan_below_zero", "values"},
    {"tanh_of_magnitude", "values"},
    {"tanh_nan_beyond_two", "values"},
    {"weights_bf16", "values"},
    {"weights_magnitude", "values"},
    {"weights_10_bits", "values"},
    {"input_10_bits", "values"},
    {"tanh_coarse", "values", "gru input=65"},
    {"bias_gates_swapped", "values"},
    {"gru_biases_folded", "values"},
    {"gru_kinds_confused", "values", "gru_classic input=7"},
    {"peephole_gates_swapped", "values", "hidden=16 peephole"},
    {"exp_wraps", "saturation"},
    {"tanh_unclamped", "saturation"},
    {"tanh_overflows", "saturation"},
    {"cell_clipped", "saturation", "lstm hidden=33 seq=2"},
    /* Other activations and clipping. */
    {"relu_ignored", "values", "gru .*hidden=9 activation=relu"},
    {"relu_of_six", "saturation", "lstm .*hidden=9 activation=relu"},
    {"hard_sigmoid_ignored", "values", "gru input=33 .*=hard_sigmoid seq"},
    {"hard_sigmoid_always_of_5", "values", "lstm input=33 .*=hard_sigmoid_6"},
    {"hard_sigmoid_always_of_6", "values", "lstm input=33 .*=hard_sigmoid seq"},
    {"clip_ignored", "values", "rnn_tanh .*clip=0.7"},
    {"clip_ignored_in_int8", "values", " clip=0.7 .*int8"},
    {"clip_bounds_cell", "values", "lstm input=5 hidden=9 clip=0.7"},
    {"clip_ignored_backward", "values", "gru .*hidden=9 clip=0.7 .*train"},
    {"plan_keyed_without_clip", "shapes", "lstm input=5 hidden=9 clip=0.7"},
    {"cell_clip_ignored", "values", "hidden=17 cell_clip=0.6"},
    {"cell_clip_ignored", "saturation", "hidden=16 cell_clip=10"},
    {"cell_clip_ignored_in_bf16", "values", "hidden=35 cell_clip=0.6 .*bf16"},
    {"cell_clip_bounds_c0", "values", "hidden=17 cell_clip=0.6"},
    {"cell_clip_after_output", "values", "hidden=17 cell_clip=0.6"},
    {"cell_clip_ignored_backward", "values", "hidden=17 cell_clip=0.6 .*train"},
    /* Indexing and threads. */
    {"hidden_tail", "values", "lstm hidden=17 seq=2"},
    {"input_tail", "values"},
    {"batch_above_64", "values", "gru input=3 hidden=5 seq=2 batch=65"},
    {"third_layer_state", "values", "layers=3 dir=bi input=5"},
    {"states_by_direction", "values", "layers=2 dir=bi input=5 hidden=7"},
    {"reverse_ignored", "values", "layers=2 dir=rev input=5 hidden=7"},
    {"projection_as_square", "values", "hidden=32 proj=16"},
    {"one_row", "values"},
    {"single_step_keeps_state", "shapes"},
    {"three_threads", "threads"},
    {"two_threads_hang", "threads"},
    {"occasional_race", "threads"},
    {"stale_weights_on_threads", "threads"},
    /* Buffers. */
    {"reads_past_input", "bounds", "lstm hidden=7 seq=2 batch=2|gru input=17"},
    {"reads_past_weights", "bounds"},
    {"reads_before_input", "bounds"},
    {"writes_before_output", "bounds"},
    {"writes_past_state", "bounds"},
    {"aligned_loads_trap", "alignment", "gru hidden=8 seq=2$"},
    {"aligned_loads_shift", "alignment", "gru hidden=8 seq=2$"},
    {"updates_initial_state", "inputs"},
    {"changes_and_restores_weights", "inputs"},
    {"final_cell_unwritten", "outputs"},
    {"output_times_zero", "outputs"},
    {"writes_unwanted_state", "outputs"},
    {"absent_state_uncleared", "values", "hidden=4 seq=3 batch=2 state=0"},
    {"state_needs_final", "values", "hidden=8 seq=3 batch=3 final=0"},
    {"clears_aliased_state", "inplace"},
    {"add_ignored", "accumulate"},
    {"add_ignored_for_cell", "accumulate"},
    {"add_remembered", "accumulate"},
    /* Caches. */
    {"stale_weights", "weights"},
    {"stale_bias", "weights"},
    {"weights_hashed_in_part", "weights"},
    {"stale_weights_after_plan", "weights"},
    {"remembers_weights_pointer", "weights"},
    {"input_clipped", "sparse"},
    {"input_ends_at_zero", "sparse"},
    {"bias_hashed_in_part", "weights"},
    {"plan_keyed_without_input", "shapes"},
    {"leak_on_widening", "leaks"},
    {"overruns_own_block", "bounds"},
    {"overruns_library_block", "bounds"},
    {"third_call", "repeat", "gru hidden=8 seq=2$"},
    {"gradient_kept_across_calls", "repeat"},
    {"remembers_output_pointer", "repeat"},
    {"input_cached_by_address", "repeat", "gru hidden=8 seq=2$"},
    {"streaming_state_not_carried", "chunks"},
    {"batch_cannot_grow", "shapes"},
    {"packing_keyed_without_mode", "shapes"},
    {"plan_keyed_by_tokens", "shapes"},
    {"absent_bias_stale", "shapes"},
    /* Resources. */
    {"leak_per_call", "leaks"},
    {"leak_per_plan", "leaks"},
    {"leak_per_packing", "leaks"},
    {"leak_per_open", "leaks"},
    {"leak_of_mappings", "leaks"},
    {"leak_by_remapping", "leaks"},
    {"leak_of_files", "leaks"},
    {"leak_on_growth", "leaks"},
    {"leak_per_team", "leaks"},
    {"unbounded_shape_cache", "leaks"},
    {"scratch_under_declared", "memory"},
    {"flush_to_zero_on_load", "fpmode"},
    {"flush_to_zero_in_forward", "fpmode"},
    {"rounding_mode", "fpmode"},
    {"breaks_calling_convention", "abi"},
    /* Training. */
    {"gradient_from_three_layers", "values", "layers=3 dir=bi input=5"},
    {"reverse_dy_in_forward_order", "values", "dir=rev input=5 hidden=7 .*train"},
    {"dcn_ignored", "values"},
    {"bias_gradients_shared", "values", "gru hidden=4 seq=2 pass=train"},
    {"projection_gradient_averaged", "values", "hidden=32 proj=16"},
    {"peephole_gradients_swapped", "values", "hidden=16 peephole"},
    {"gradient_accumulated", "outputs"},
    {"dh0_unwritten", "outputs"},
    {"gradient_overwritten", "accumulate"},
    {"summed_bias_gradient_copied", "accumulate"},
    {"backward_writes_dy", "inputs"},
    {"backward_writes_y", "inputs"},
    {"writes_past_dx", "bounds"},
    {"stale_workspace", "shapes"},
    {"stale_weights_after_training", "alternate"},
    {"backward_keeps_input_pointer", "passes"},
    {"workspace_needs_backward", "passes"},
    {"dx_past_first_block", "values", "input=530 .*train"},
    {"long_gradient_truncated", "values", "seq=70"},
    {"gradient_of_whole_vectors", "values", "input=32 hidden=16 .*train"},
    {"workspace_undeclared", "memory"},
    {"leak_per_backward", "leaks"},
    /* Lengths. */
    {"lengths_ignored", "padding"},
    {"empty_rows_run_once", "padding"},
    {"lengths_assumed_sorted", "padding"},
    {"order_tested_in_blocks", "padding"},
    {"lengths_read_once", "padding"},
    {"padding_not_zeroed", "padding"},
    {"dx_padding_unwritten", "padding"},
    {"empty_rows_lose_state", "padding"},
    {"padding_leaks_into_gradient", "padding"},
    /* Strides and attention. */
    {"batch_first_ignored", "layouts"},
    {"gap_ignored", "bounds"},
    {"gap_in_whole_vectors", "bounds"},
    {"plan_keyed_without_gap", "bounds"},
    {"writes_gap_of_y", "bounds"},
    {"writes_gap_of_dx", "bounds"},
    {"reads_gap_of_x", "layouts"},
    {"dy_time_major", "layouts"},
    {"attention_batch_first", "layouts", "augru.* hidden=5 seq=4"},
    {"attention_inverted", "values", "augru.* hidden=5 seq=4"},
    {"attention_reversed", "values", "augru.* hidden=5 seq=4"},
    {"dattention_negated", "values", "augru.* hidden=5 seq=4"},
    {"dattention_overwritten", "accumulate", "augru.* hidden=5 seq=4"},
    /* Large cases and limits. */
    {"stale_large_weights", "weights", "hidden=400"},
    {"large_weights_sampled", "weights", "hidden=400"},
    {"packed_path_overwrites", "accumulate", "hidden=400"},
    {"stale_weights_of_much_work", "weights", "rnn_tanh input=227"},
    {"stale_input_of_much_work", "repeat", "rnn_tanh input=227"},
    {"split_drops_last_row", "threads", "rnn_tanh input=227"},
    {"large_output_streamed", "alignment", "lstm hidden=8 seq=336"},
    {"bias_skipped_past_grid", "values", "seq=259 batch=261$"},
    {"second_block_overwrites", "values", "rnn_relu .*hidden=1043"},
    {"row_index_of_16_bits", "values", "batch=65537"},
    {"lengths_of_16_bits", "values", "lengths=32771"},
    {"full_last_block_lost", "values", "seq=1024"},
    {"layer_table_of_16", "values", "layers=17 input"},
    {"ninth_thread", "threads", "rnn_tanh .*hidden=37"},
    {"four_partial_gradients", "threads", "rnn_tanh .*batch=35 pass=train"},
    {"stamp_of_8_bits", "lifetime", "rnn_relu .*lifetime"},
    {"contexts_run_out", "lifetime", "rnn_relu .*lifetime"},
    {"count_of_16_bits", "lifetime", "rnn_tanh .*lifetime=66000"},
    /* Extreme values. */
    {"gate_gradients_clipped", "scales", "gru hidden=4 seq=2 pass=train"},
    {"small_gradients_flushed", "scales", "input=19 .*train data=small"},
    {"recurrent_weights_clipped", "scales", "input=19 .*data=large"},
    {"peepholes_clipped", "scales", "peephole=1 seq=3 batch=3 data=large"},
    {"tiny_weights_dropped", "scales", "input=19 .*data=large"},
    {"zero_row_loses_bias", "zeros", "gru hidden=8 seq=2$"},
    {"zero_dy_skips_backward", "zeros", "input=35 .*train data=pruned"},
    {"narrow_truncates", "rounding", "lstm input=19 hidden=17 .*dtype=bf16"},
    {"tanh_bad_segment", "values", "rnn_tanh .*batch=4096 data=swept"},
    {"distant_cell_forgotten", "values", "lstm .*batch=2 data=lasting"},
    {"padding_times_zero", "nonfinite", "gru hidden=4 seq=2 pass=train"},
    {"next_row_times_zero", "nonfinite"},
    {"nan_stays_in_scratch", "nonfinite"},
    /* Lifetimes and sharing. */
    {"keeps_plan_pointer", "values"},
    {"scratch_of_planning_thread", "contexts"},
    {"contexts_share_weights", "contexts"},
    {"static_scratch", "contexts"},
    {"static_packing_scratch", "contexts"},
    {"flush_to_zero_on_own_thread", "fpmode"},
};

static struct rb_error_record first_error(const struct rb_result_record *result) {
    if (result->errors == NULL || result->errors->len == 0)
        return (struct rb_error_record){.check = "none"};
    return g_array_index(result->errors, struct rb_error_record, 0);
}

static struct rb_error_record first_error_in(const char *path) {
    g_autoptr(rb_results) results = read_results(path);
    return first_error(result_at(results, 0));
}

static bool some_case_fails_first(const char *path, const char *check) {
    g_autoptr(rb_results) results = read_results(path);
    for (size_t i = 0; i < results->results->len; i++)
        if (g_str_equal(first_error(result_at(results, i)).check, check))
            return true;
    return false;
}

static const struct planted *first_fault_for(const char *check) {
    for (size_t i = 0; i < G_N_ELEMENTS(planted); i++)
        if (g_str_equal(planted[i].check, check))
            return &planted[i];
    return NULL;
}

ParameterizedTestParameters(faults, the_battery_catches) {
#if RB_ADDRESS_SANITIZER
    /* The plugin is not instrumented, and one fault for each check takes the harness's paths. */
    static struct planted firsts[RB_CHECK_COUNT];
    for (size_t check = 0; check < RB_CHECK_COUNT; check++)
        firsts[check] = *first_fault_for(rb_checks[check]->name);
    return cr_make_param_array(struct planted, firsts, RB_CHECK_COUNT);
#else
    return cr_make_param_array(struct planted, planted, G_N_ELEMENTS(planted));
#endif
}

/* Two cases at a time, to stop at the finding. */
ParameterizedTest(struct planted *p, faults, the_battery_catches) {
    const char *timeout = g_str_has_suffix(p->fault, "_hang") ? "--timeout 0.25" : "";
    const char *among = p->among[0] != '\0' ? p->among : USUAL_CASES;
    const char *listed =
        expect_exit(0, shell("rnnbench cases corners battery | grep -E '%s'", among)).out;
    g_auto(GStrv) ids = g_strsplit(listed, "\n", -1);
    for (size_t i = 0; i + 1 < g_strv_length(ids); i += 2) {
        write_file("some.cases", rb_intern_printf("%s\n%s\n", ids[i], ids[i + 1]));
        const struct outcome run =
            shell("rnnbench check " FAULTY " --env k:FAULT=%s %s some.cases --out r.jsonl "
                  "--overwrite --no-shrink",
                  p->fault, timeout);
        cr_assert_leq(run.exit, 1, "%s: %s%s", p->fault, run.out, run.err);
        if (some_case_fails_first("r.jsonl", p->check)) {
            expect_exit(1, run);
            return;
        }
    }
    cr_assert_fail("%s was never the first error of %s", p->check, p->fault);
}

Test(faults, every_check_has_a_fault_that_it_is_first_to_catch) {
    for (size_t check = 0; check < RB_CHECK_COUNT; check++)
        cr_expect_not_null(first_fault_for(rb_checks[check]->name), "no fault for %s",
                           rb_checks[check]->name);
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
                             "outputs,inplace,chunks,alternate,passes,alignment,bounds",
                             variations[i]));
}

Test(faults, a_run_of_many_cases_still_makes_each_check_in_full) {
    static const char *const faults[] = {"third_call", "leak_on_widening", "plan_keyed_by_tokens"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=%s --fail-fast "
                             "mode=rnn_tanh hidden=2..11 seq=2 batch=3..12",
                             faults[i]));
}

Test(faults, options_are_tried_together_that_no_case_has) {
    expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=three_options_meet --checks "
                         "shapes mode=lstm hidden=8 seq=3 pass=train --no-shrink"));
}

Test(faults, a_failure_in_a_smaller_form_of_the_case_reproduces) {
    expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=add_ignored mode=gru hidden=64 "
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
