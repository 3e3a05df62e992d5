/* The check command on honest plugins. Wrong ones are in test_faults.c. */
#include "check/checks.h"
#include "data/dataset.h"
#include "input/tensor_file.h"
#include "oracle/generate.h"
#include "oracle/oracle.h"
#include "tests/support.h"

SCRATCH_SUITE(check);

Test(check, the_stored_vectors_pass) {
    expect_exit(0,
                shell("rnnbench check $SOURCE/harness/tests/vectors/*.safetensors --out r.jsonl"));
    expect_text(shell("rnnbench report r.jsonl impl=naive").out,
                "21 passed, 0 failed, 0 unsupported, 0 skipped");
}

Test(check, the_corners_pass) {
    expect_exit(0, shell("rnnbench check corners --paths usual --out r.jsonl"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    /* Each version of oneDNN has faults of its own, which its plugin declines. */
    size_t of_onednn = 0, declined = 0;
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result = result_at(results, i);
        const bool is_onednn = g_str_equal(result->impl, "onednn");
        /* The library has no clipping, and no choice of activations. */
        if (is_onednn &&
            (strstr(result->case_id, "clip=") || strstr(result->case_id, "activation="))) {
            cr_expect_eq(result->status, RB_UNSUPPORTED, "%s", result->case_id);
            continue;
        }
        /* Which narrow types it has depends on the CPU. */
        const bool counts = is_onednn && strstr(result->case_id, "dtype=") == NULL;
        of_onednn += counts;
        if (is_onednn && result->status == RB_UNSUPPORTED && strstr(result->reason, "oneDNN"))
            declined += counts;
        else
            cr_expect_eq(result->status, RB_PASS, "%s on %s", result->impl, result->case_id);
    }
    cr_expect_leq(20 * declined, of_onednn);
}

Test(check, random_cases_raise_no_false_alarm) {
    expect_exit(0, shell("rnnbench check --random 100 --seed 2026 --paths usual --out r.jsonl"));
    expect_text(shell("rnnbench report r.jsonl impl=naive").out, "100 passed");
}

Test(check, random_cases_keep_to_what_the_plugin_claims) {
    expect_text(expect_exit(0, shell("cc -O2 -shared -fPIC -I$SOURCE/harness/include "
                                     "$SOURCE/impls/example/example.c -o example.so -lm && "
                                     "rnnbench check --impl ./example.so --random 20"))
                    .out,
                "PASS: 20 passed");
}

#define FAULTY_SWEEP                                                                               \
    "rnnbench check --impl naive,k=$BUILT/tests/faulty.so --env k:FAULT=input_tail mode=gru "      \
    "input=1..12 hidden=3 seq=2 --threads 1,2 --checks values,threads --format csv "
#define VERDICTS " | cut -d, -f2,5-7"

Test(check, cases_checked_side_by_side_give_the_same_records_in_the_same_order) {
    const char *alone = shell(FAULTY_SWEEP "--jobs 1" VERDICTS).out;
    expect_text(alone, "input=11 hidden=3 seq=2\",\"k\",2,\"fail\"");
    cr_expect_str_eq(shell(FAULTY_SWEEP "--jobs 5 --dump d --out r.jsonl" VERDICTS).out, alone);
    cr_expect_str_eq(shell("ls d | wc -l").out, "24\n");
    expect_exit(0, shell("head -n 20 r.jsonl >cut.jsonl"));
    cr_expect_str_eq(shell(FAULTY_SWEEP "--jobs 3 --out cut.jsonl --resume" VERDICTS).out, alone);
}

Test(check, a_failure_of_the_harness_stops_every_thread) {
    expect_text(expect_exit(5, shell(FAULTY_SWEEP "--jobs 3 --dump /dev/null/d")).err,
                "cannot create");
    expect_text(expect_exit(5, shell("ulimit -f 4; " FAULTY_SWEEP "--jobs 3 --out r.jsonl")).err,
                "cannot write r.jsonl");
}

Test(check, relu_gradients_of_a_large_case_pass) {
    expect_text(
        expect_exit(
            0, shell("rnnbench check --paths usual --impl blas mode=rnn_relu layers=2 hidden=512 "
                     "seq=50 batch=32 pass=train"))
            .out,
        "1 passed");
}

Test(check, a_relu_whose_sum_underflows_in_fp32_is_no_fault) {
    expect_exit(0, shell("rnnbench check --impl naive --checks scales --seed 12 mode=rnn_relu "
                         "layers=2 input=14 hidden=47 seq=1 batch=4 pass=train bias=0 state=0"));
}

Test(check, a_gradient_whose_running_sum_wanders_passes) {
    expect_exit(0, shell("rnnbench check --checks values mode=lstm input=3 hidden=2 seq=259 "
                         "batch=261 pass=train"));
}

Test(check, gradients_summed_over_many_repeated_rows_pass) {
    expect_exit(0, shell("rnnbench check --impl naive --checks values mode=rnn_tanh hidden=16 "
                         "seq=64 batch=4096 pass=train"));
}

/* Writes the case with its recurrent weights scaled, and y as the oracle has it but for `error`. */
static void write_vector(const char *line, float scale, double error) {
    struct rb_case c;
    cr_assert(rb_case_parse(line, &c, NULL));
    g_autoptr(rb_dataset) data = rb_dataset_generate(&c, &(struct rb_recipe){.exhaustive = true});
    const size_t recurrent = rb_slot_find(data->slots, RB_WEIGHT_HH, 0, 0);
    for (size_t i = 0; i < data->slots->len; i++)
        for (size_t at = 0; data->inputs[i] != NULL && (i == recurrent || scale == 0) &&
                            at < rb_dataset_count(data, i);
             at++)
            data->inputs[i][at] *= scale;
    rb_oracle_run(data, NULL, data->expected);
    const size_t y = rb_slot_find(data->slots, RB_Y, 0, 0);
    data->expected[y][rb_dataset_count(data, y) - 2] += error;

    g_autofree struct rb_stored_tensor *tensors = g_new(struct rb_stored_tensor, y + 1);
    for (size_t i = 0; i < y; i++)
        tensors[i] = (struct rb_stored_tensor){*rb_slot_at(data->slots, i), "", RB_STORED_F32,
                                               data->inputs[i]};
    tensors[y] = (struct rb_stored_tensor){*rb_slot_at(data->slots, y), "", RB_STORED_F64,
                                           data->expected[y]};
    cr_assert(
        rb_tensor_file_write("v.safetensors", &c, (const char *[]){NULL}, tensors, y + 1, NULL));
}

Test(check, one_expected_value_off_by_a_thousandth_fails_and_is_located) {
    write_vector("mode=lstm hidden=7 seq=5 batch=3", 1, 1e-3);
    const char *out = expect_exit(1, shell("rnnbench check --impl naive v.safetensors")).out;
    expect_text(out, "y at step 4, row 2, unit 5: expected");
    expect_text(out, "rnnbench check --impl naive --checks values --seed 1 v.safetensors");
}

Test(check, chaotic_weights_are_blamed_on_the_data) {
    write_vector("mode=rnn_tanh hidden=64 seq=400", 8, 0);
    expect_text(expect_exit(4, shell("rnnbench check --checks values v.safetensors")).out,
                "ill-conditioned");
}

/* On the way to one small output, these sums wander far from it. */
Test(check, a_long_sum_in_order_is_honest) {
    expect_exit(0,
                shell("rnnbench check --impl naive --checks values --seed 6 mode=rnn_relu,rnn_tanh "
                      "input=16000..16250 hidden=1 seq=1 data=balanced"));
    expect_exit(0, shell("rnnbench check --impl naive --checks values mode=rnn_relu input=16383 "
                         "hidden=1 seq=2 data=balanced"));
}

Test(check, a_long_sum_onto_the_bias_or_the_other_product_is_honest) {
    const struct outcome run =
        shell("rnnbench check --impl a=$BUILT/tests/one_sum.so,b=$BUILT/tests/one_sum.so "
              "--env b:STATE_FIRST=1 --checks values,weights mode=lstm input=2 hidden=1 "
              "proj=60000..60002 seq=2 bias=0,1 data=balanced");
    expect_text(expect_exit(0, run).out, "12 passed");
}

Test(check, outputs_too_small_for_fp32_have_no_accuracy) {
    expect_exit(
        0, shell("rnnbench check --impl naive --checks values --out r.jsonl mode=lstm layers=2,128 "
                 "input=2 hidden=1 proj=2 peephole=1 seq=3 bias=0 state=0"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect(result_at(results, 0)->accuracy.measured);
    cr_expect_not(result_at(results, 1)->accuracy.measured);
}

Test(check, a_comparison_of_zeros_is_no_pass) {
    write_vector("mode=lstm hidden=7 seq=5", 0, 0);
    expect_text(expect_exit(4, shell("rnnbench check --impl naive v.safetensors")).out,
                "could not fail");
}

static enum rb_check_verdict verdict_of(const struct rb_result_record *result, const char *name) {
    for (size_t i = 0; i < result->checks->len; i++) {
        const struct rb_check_record *check =
            &g_array_index(result->checks, struct rb_check_record, i);
        if (g_str_equal(check->name, name))
            return check->verdict;
    }
    return RB_CHECK_LEFT_OUT;
}

Test(check, a_large_case_gets_every_check) {
    expect_exit(
        0, shell("rnnbench check --paths usual --impl blas mode=lstm hidden=256 seq=16 batch=64 "
                 "pass=train --out r.jsonl"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        cr_expect_eq(verdict_of(result_at(results, 0), rb_checks[check]->name),
                     check == RB_STEPS || check == RB_ROUNDING || check == RB_ACTIVATIONS
                         ? RB_CHECK_NOT_APPLICABLE
                         : RB_CHECK_PASS,
                     "%s", rb_checks[check]->name);
    expect_exit(2, shell("rnnbench check --checks wieghts mode=gru hidden=2 seq=2"));
}

Test(check, seeded_data_that_cannot_be_judged_gives_way_to_other_data) {
    /* So wide a projection makes the normal weights chaotic. */
    const char *line = "mode=lstm input=1 hidden=32 proj=8000 seq=300";
    expect_text(expect_exit(0, shell("rnnbench check --impl naive --checks values %s", line)).out,
                "data=balanced");
    expect_exit(1, shell("rnnbench check --impl k=$BUILT/tests/faulty.so --checks values "
                         "--no-shrink --env k:FAULT=weights_bf16 %s",
                         line));
}

Test(check, a_large_chaotic_case_gets_every_noisy_run_before_it_fails_a_kernel) {
    /* Two runs are all that its size affords, and they may both stay far closer than a kernel. */
    expect_exit(0, shell("rnnbench check --impl naive --checks values --seed 5 mode=lstm input=1 "
                         "hidden=32 proj=8000 seq=300"));
}

Test(check, a_slow_implementation_is_skipped_visibly) {
    expect_text(
        expect_exit(4, shell("rnnbench check --impl naive mode=lstm hidden=2048 seq=100 batch=128"))
            .out,
        "--force");
}

Test(check, a_case_that_cannot_fit_is_refused) {
    const char *huge = "mode=lstm layers=4 dir=bi hidden=20480 seq=20480 batch=5120";
    expect_text(expect_exit(2, shell("rnnbench check %s", huge)).err, "of memory");
    expect_text(expect_exit(0, shell("printf '%s\\nmode=gru hidden=2 seq=2' >c.cases; "
                                     "rnnbench check --impl naive c.cases",
                                     huge))
                    .out,
                "1 passed, 0 failed, 0 unsupported, 1 skipped");
}
