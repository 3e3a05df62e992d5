/* The shipped suites catch each fault planted in faulty/, by the check that is meant for it. */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>

#include "base/sanitizer.h"
#include "base/text.h"
#include "check/checks.h"
#include "tests/planted_slips.h"
#include "tests/support.h"

/* What most faults need. */
#define USUAL_CASES "(lstm|gru) layers=2 input=5 hidden=7 seq=4 batch=3"

SCRATCH_SUITE(planted);

/* Arrays, because Criterion copies each one to another process. */
struct planted {
    char fault[32], check[16];
    char among[64]; /* Matches the ids of some shipped cases that show it. */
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
    {"tanh_past_declaration", "activations"},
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
    {"reads_past_input", "bounds"},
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
    {"three_options_meet", "options", "lstm .*train"},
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
    {"tanh_bad_segment", "values", "rnn_tanh .*batch=4096 data=swept"},
    {"distant_cell_forgotten", "values", "lstm .*batch=2 data=lasting"},
    {"padding_times_zero", "nonfinite", "gru hidden=4 seq=2 pass=train"},
    {"next_row_times_zero", "nonfinite"},
    {"nan_stays_in_scratch", "nonfinite"},
    /* Narrow types. */
    {"narrow_loses_b_hh", "values", "dtype=bf16"},
    {"narrow_loses_b_hh", "values", "dtype=f16"},
    {"narrow_loses_b_hh", "values", "dtype=int8"},
    {"narrow_drops_tail", "values", "dtype=bf16"},
    {"narrow_drops_tail", "values", "dtype=f16"},
    {"narrow_drops_tail", "values", "dtype=int8"},
    {"narrow_poor_tanh", "values", "dtype=bf16"},
    {"narrow_poor_tanh", "values", "dtype=f16"},
    {"narrow_poor_tanh", "values", "dtype=int8"},
    {"narrow_low_degree_tanh", "values", "dtype=bf16"},
    {"narrow_low_degree_tanh", "values", "dtype=f16"},
    {"narrow_low_degree_tanh", "values", "dtype=int8"},
    {"narrow_one_element", "rounding", "dtype=bf16"},
    {"narrow_one_element", "rounding", "dtype=f16"},
    {"narrow_one_element", "rounding", "dtype=int8"},
    {"narrow_one_unit", "rounding", "dtype=bf16"},
    {"narrow_one_unit", "rounding", "dtype=f16"},
    {"narrow_one_unit", "rounding", "dtype=int8"},
    {"narrow_truncates", "rounding", "dtype=bf16"},
    {"narrow_truncates", "rounding", "dtype=f16"},
    {"narrow_truncates", "values", "dtype=int8"},
    {"narrow_writes_words", "bounds", "dtype=bf16"},
    {"narrow_writes_words", "bounds", "dtype=f16"},
    {"narrow_writes_words", "bounds", "dtype=int8"},
    {"narrow_reads_words", "bounds", "dtype=bf16"},
    {"narrow_reads_words", "bounds", "dtype=f16"},
    {"narrow_reads_words", "bounds", "dtype=int8"},
    {"narrow_stale_matrix", "weights", "dtype=bf16"},
    {"narrow_stale_matrix", "weights", "dtype=f16"},
    {"narrow_stale_matrix", "weights", "dtype=int8"},
    {"half_sums_in_type", "values", "dtype=bf16"},
    {"half_sums_in_type", "values", "dtype=f16"},
    {"half_total_in_type", "rounding", "dtype=bf16"},
    {"half_total_in_type", "rounding", "dtype=f16"},
    {"half_short_weights", "values", "dtype=bf16"},
    {"half_short_weights", "values", "dtype=f16"},
    {"half_truncates_cell", "rounding", "lstm .*dtype=bf16"},
    {"half_truncates_cell", "rounding", "lstm .*dtype=f16"},
    {"half_truncates_tail", "rounding", "dtype=bf16"},
    {"half_truncates_tail", "rounding", "dtype=f16"},
    {"half_clamps_cell", "saturation", "lstm .*dtype=bf16"},
    {"half_clamps_cell", "saturation", "lstm .*dtype=f16"},
    {"half_damps_later_steps", "steps", "seq=300 .*dtype=bf16"},
    {"half_damps_later_steps", "steps", "seq=300 .*dtype=f16"},
    {"half_add_overwrites_hn", "accumulate", "dtype=bf16"},
    {"half_add_overwrites_hn", "accumulate", "dtype=f16"},
    {"half_ignores_dcn", "values", "lstm .*train dtype=bf16"},
    {"half_ignores_dcn", "values", "lstm .*train dtype=f16"},
    {"half_small_gradient", "values", "train dtype=bf16"},
    {"half_small_gradient", "values", "train dtype=f16"},
    {"half_gradient_tail", "values", "input=33 .*train dtype=bf16"},
    {"half_gradient_tail", "values", "input=33 .*train dtype=f16"},
    {"half_small_gate_gradient", "rounding", "lstm .*train dtype=bf16"},
    {"f16_rounds_as_bf16", "values", "dtype=f16"},
    {"f16_flushes_inputs", "rounding", "dtype=f16"},
    {"f16_flushes_results", "rounding", "dtype=f16"},
    {"int8_no_zero_point", "values", "dtype=int8"},
    {"int8_one_scale", "values", "dtype=int8"},
    {"int8_one_projection_scale", "values", "proj=.*dtype=int8"},
    {"int8_scales_by_gate", "values", "gru .*dtype=int8"},
    {"int8_assumes_shift", "values", "dtype=int8"},
    {"int8_stale_scales", "weights", "dtype=int8"},
    {"int8_stale_quantization", "weights", "dtype=int8"},
    {"int8_wraps", "rounding", "dtype=int8"},
    {"int8_clamps_from_one", "rounding", "dtype=int8"},
    {"int8_unrounded_state", "values", "dtype=int8"},
    {"int8_unrounded_projection", "values", "proj=.*dtype=int8"},
    {"int8_unrounded_reset", "values", "gru_classic .*dtype=int8"},
    {"int8_sum_shifts_twice", "values", "bi_sum .*dtype=int8"},
    {"int8_pads_with_zero", "padding", "dtype=int8"},
    {"int8_starts_from_zero", "shapes", "dtype=int8"},
    {"int8_pairs_saturate", "values", "weight_bits=8"},
    {"int8_negates_least", "rounding", "weight_bits=8"},
    /* Lifetimes and sharing. */
    {"keeps_plan_pointer", "values"},
    {"scratch_of_planning_thread", "contexts"},
    {"contexts_share_weights", "contexts"},
    {"static_scratch", "contexts"},
    {"close_frees_shared_table", "contexts"},
    {"pool_of_plans_runs_out", "weights"},
    {"table_sized_by_first_context", "repeat"},
    {"static_packing_scratch", "contexts"},
    {"flush_to_zero_on_own_thread", "fpmode"},
};

static const struct planted *first_fault_for(const char *check) {
    for (size_t i = 0; i < G_N_ELEMENTS(planted); i++)
        if (g_str_equal(planted[i].check, check))
            return &planted[i];
    return NULL;
}

ParameterizedTestParameters(planted, the_battery_catches) {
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

static bool has_error_of(const struct rb_result_record *result, const char *check) {
    for (size_t i = 0; i < rb_length(result->errors); i++)
        if (g_str_equal(g_array_index(result->errors, struct rb_error_record, i).check, check))
            return true;
    return false;
}

/* The failures of other checks are accepted, so that --fail-fast waits for this one's. Later checks
 * cannot change its verdict unless it watches their calls, and are left out to save time. */
static const char *flags_to_wait_for(const char *check) {
    const char *others = NULL, *later = NULL;
    const struct rb_check *meant = NULL;
    for (size_t i = 0; i < RB_CHECK_COUNT; i++) {
        if (g_str_equal(rb_checks[i]->name, check)) {
            meant = rb_checks[i];
            continue;
        }
        others = rb_joined(others, ",", rb_checks[i]->name);
        if (meant != NULL && meant->watches == RB_CAUSE_NONE)
            later = rb_joined(later, ",", rb_checks[i]->name);
    }
    write_file("known", rb_intern_printf("* check=%s status=fail,crash,timeout\n", others));
    return rb_joined("--fail-fast --known known", " --skip-checks ", later);
}

/* A case's verdict does not depend on the others, so a few of the shipped cases stand for all. With
 * WHOLE_BATTERY set, as by `make test-faults`, the command has no cases, like a user's. */
ParameterizedTest(struct planted *p, planted, the_battery_catches) {
    const char *timeout = g_str_has_suffix(p->fault, "_hang") ? "--timeout 0.5" : "";
    const char *among = p->among[0] != '\0' ? p->among : USUAL_CASES;
    expect_exit(0, shell("rnnbench cases corners battery | grep -E '%s' >some.cases", among));
    const struct outcome run =
        shell("rnnbench check --impl k=$BUILT/tests/faulty.so --env k:FAULT=%s %s %s %s --jobs 1 "
              "--no-shrink --out r.jsonl",
              p->fault, timeout, flags_to_wait_for(p->check),
              g_getenv("WHOLE_BATTERY") != NULL ? "" : "some.cases");
    cr_assert_eq(run.exit, 1, "%s missed %s: %.300s", p->check, p->fault, run.out);
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_result_record *last = result_at(results, results->results->len - 1);
    cr_assert(has_error_of(last, p->check), "%s: %s", p->fault, last->reason);
    expect_no_other_slip(p->fault, read_file("r.jsonl"));
    /* The first error names the fault, so each check must come first for one. */
    if (g_str_equal(first_fault_for(p->check)->fault, p->fault))
        cr_expect(g_str_has_prefix(last->reason, p->check), "%s: %s", p->fault, last->reason);
}

Test(planted, every_check_has_a_fault_that_it_is_first_to_catch) {
    for (size_t check = 0; check < RB_CHECK_COUNT; check++)
        cr_expect_not_null(first_fault_for(rb_checks[check]->name), "no fault for %s",
                           rb_checks[check]->name);
}
