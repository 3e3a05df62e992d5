/* Proves the checker on the faults planted in faulty/, of which it knows nothing. */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <inttypes.h>

#include "base/intern.h"
#include "check/checks.h"
#include "input/cases.h"
#include "oracle/rows.h"
#include "tests/support.h"

#define FAULTY "--impl \"k=$BUILT/tests/faulty.so\""

SCRATCH_SUITE(faults);

/* Arrays, because Criterion copies each one to another process. */
struct planted {
    char fault[32], check[16];
    char among[32]; /* Saves time: only the corners with this in their id are tried. */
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
    {"tanh_coarse", "values"},
    {"bias_gates_swapped", "values"},
    {"gru_biases_folded", "values"},
    {"gru_kinds_confused", "values"},
    {"peephole_gates_swapped", "values"},
    {"exp_wraps", "saturation"},
    {"tanh_unclamped", "saturation"},
    {"tanh_overflows", "saturation"},
    {"cell_clipped", "saturation"},
    /* Indexing and threads. */
    {"hidden_tail", "values"},
    {"input_tail", "values"},
    {"batch_above_64", "values"},
    {"third_layer_state", "values"},
    {"states_by_direction", "values"},
    {"reverse_ignored", "values"},
    {"projection_as_square", "values"},
    {"one_row", "values"},
    {"single_step_keeps_state", "shapes"},
    {"three_threads", "threads"},
    {"two_threads_hang", "threads"},
    {"occasional_race", "threads"},
    {"stale_weights_on_threads", "threads"},
    /* Buffers. */
    {"reads_past_input", "bounds"},
    {"reads_past_weights", "bounds"},
    {"reads_before_input", "bounds"},
    {"writes_before_output", "bounds"},
    {"writes_past_state", "bounds"},
    {"aligned_loads_trap", "alignment"},
    {"aligned_loads_shift", "alignment"},
    {"updates_initial_state", "inputs"},
    {"changes_and_restores_weights", "inputs"},
    {"final_cell_unwritten", "outputs"},
    {"output_times_zero", "outputs"},
    {"writes_unwanted_state", "outputs"},
    {"absent_state_uncleared", "values"},
    {"state_needs_final", "values"},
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
    {"third_call", "repeat"},
    {"gradient_kept_across_calls", "repeat"},
    {"remembers_output_pointer", "repeat"},
    {"input_cached_by_address", "repeat"},
    {"streaming_state_not_carried", "chunks"},
    {"batch_cannot_grow", "shapes"},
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
    {"unbounded_shape_cache", "leaks"},
    {"scratch_under_declared", "memory"},
    {"flush_to_zero_on_load", "fpmode"},
    {"flush_to_zero_in_forward", "fpmode"},
    {"rounding_mode", "fpmode"},
    /* Training. */
    {"gradient_from_three_layers", "values"},
    {"reverse_dy_in_forward_order", "values"},
    {"dcn_ignored", "values"},
    {"bias_gradients_shared", "values"},
    {"projection_gradient_averaged", "values"},
    {"peephole_gradients_swapped", "values"},
    {"gradient_accumulated", "outputs"},
    {"dh0_unwritten", "outputs"},
    {"gradient_overwritten", "accumulate"},
    {"backward_writes_dy", "inputs"},
    {"backward_writes_y", "inputs"},
    {"writes_past_dx", "bounds"},
    {"stale_workspace", "shapes"},
    {"stale_weights_after_training", "alternate"},
    {"backward_keeps_input_pointer", "passes"},
    {"workspace_needs_backward", "passes"},
    {"dx_past_first_block", "values", "input=530"},
    {"long_gradient_truncated", "values", "seq=70"},
    {"gradient_of_whole_vectors", "values", "hidden=16"},
    {"workspace_undeclared", "memory"},
    {"leak_per_backward", "leaks"},
    /* Lengths. */
    {"lengths_ignored", "padding"},
    {"empty_rows_run_once", "padding"},
    {"lengths_assumed_sorted", "padding"},
    {"lengths_read_once", "padding"},
    {"padding_not_zeroed", "padding"},
    {"dx_padding_unwritten", "padding"},
    {"empty_rows_lose_state", "padding"},
    {"padding_leaks_into_gradient", "padding"},
    /* Strides and attention. */
    {"batch_first_ignored", "layouts"},
    {"gap_ignored", "layouts"},
    {"gap_in_whole_vectors", "layouts"},
    {"plan_keyed_without_gap", "layouts"},
    {"writes_gap_of_y", "bounds"},
    {"writes_gap_of_dx", "bounds"},
    {"reads_gap_of_x", "layouts"},
    {"dy_time_major", "layouts"},
    {"attention_batch_first", "layouts", "augru"},
    {"attention_inverted", "values", "augru"},
    {"attention_reversed", "values", "augru"},
    {"dattention_negated", "values", "augru"},
    {"dattention_overwritten", "accumulate", "augru"},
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

ParameterizedTestParameters(faults, corners_catches) {
#ifdef __SANITIZE_ADDRESS__
    /* The plugin is not instrumented, and one fault for each check takes the harness's paths. */
    static struct planted firsts[RB_CHECK_COUNT];
    for (size_t check = 0; check < RB_CHECK_COUNT; check++)
        firsts[check] = *first_fault_for(rb_checks[check].name);
    return cr_make_param_array(struct planted, firsts, RB_CHECK_COUNT);
#else
    return cr_make_param_array(struct planted, planted, G_N_ELEMENTS(planted));
#endif
}

/* The suite runs shard by shard, to stop at the finding. The first shards hold the large cases. */
ParameterizedTest(struct planted *p, faults, corners_catches) {
    const char *timeout = g_str_has_suffix(p->fault, "_hang") ? "--timeout 0.25" : "";
    const char *count =
        expect_exit(
            0, shell("rnnbench cases corners | grep -F '%s' | tee some.cases | wc -l", p->among))
            .out;
    const uint64_t shards = (g_ascii_strtoull(count, NULL, 10) + 1) / 2;
    for (uint64_t shard = shards; shard > 0; shard--) {
        const struct outcome run =
            shell("rnnbench check " FAULTY " --env k:FAULT=%s %s some.cases --shard %" PRIu64
                  "/%" PRIu64 " --out r.jsonl --overwrite",
                  p->fault, timeout, shard, shards);
        cr_assert_leq(run.exit, 1, "%s: %s", p->fault, run.err);
        if (some_case_fails_first("r.jsonl", p->check)) {
            expect_exit(1, run);
            return;
        }
    }
    cr_assert_fail("%s was never the first error of %s", p->check, p->fault);
}

Test(faults, every_check_has_a_fault_that_it_is_first_to_catch) {
    for (size_t check = 0; check < RB_CHECK_COUNT; check++)
        cr_expect_not_null(first_fault_for(rb_checks[check].name), "no fault for %s",
                           rb_checks[check].name);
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
                         "--random 500 --seed 2 --checks values,saturation"));
}

Test(faults, one_wrong_row_is_found_where_rows_repeat) {
    static const char *const large[] = {"mode=rnn_relu hidden=128 seq=40 batch=200", NULL};
    static const int rows[] = {0, 137, 199};
    g_autoptr(GArray) cases = rb_cases_load(large, NULL, NULL);
    cr_assert_lt(rb_distinct_rows(&g_array_index(cases, struct rb_case, 0).problem, false), 137);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        expect_exit(1, shell("rnnbench check " FAULTY " --env k:FAULT=one_row --env k:FAULT_ROW=%d "
                             "%s --out r.jsonl --overwrite",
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
