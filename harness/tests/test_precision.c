/* bf16, f16 and int8, and kernels that round behind fp32 tensors. */
#include <criterion/criterion.h>

#include "base/sanitizer.h"
#include "tests/support.h"

SCRATCH_SUITE(precision);

#define FAULTY "rnnbench check --no-shrink --impl k=$BUILT/tests/faulty.so --env k:FAULT=%s "

static void list_battery(const char *type) {
    expect_exit(0,
                shell("rnnbench cases corners battery | grep -E 'dtype=(%s)' >typed.cases", type));
}

Test(precision, honest_ways_of_rounding_pass) {
    static const char *const ways[] = {"rounds_outputs_only", "rounds_everything", "integer_sums",
                                       "saturating_pairs"};
    list_battery("bf16|f16|int8");
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        expect_exit(
            0, shell(FAULTY
                     "<(grep -Ev 'hidden=512|batch=1024' typed.cases) "
                     "--skip-checks threads,leaks,shapes,weights,repeat,bounds,lifetime,contexts",
                     rb_intern_printf("honest_%s", ways[i])));
}

Test(precision, random_cases_of_each_type_pass) {
    expect_exit(
        0, shell("rnnbench check --paths usual --random 120 dtype=bf16,f16,int8 --out r.jsonl"));
    cr_expect_str_eq(shell("grep '\"result\"' r.jsonl | grep -vc dtype=").out, "0\n");
    expect_text(expect_exit(2, shell("rnnbench check --random 1 dtype=int8 pass=train")).err,
                "cannot train");
}

Test(precision, gradients_pass_where_rounding_less_errs_more) {
    write_file("f16.cases", "mode=gru_classic dir=bi_sum hidden=1 seq=2 batch=20 layout=padded\n"
                            "mode=augru layers=129 dir=bi_sum input=4 hidden=1 seq=2 batch=2 "
                            "bias=0 req=inplace\n");
    expect_exit(0, shell("sed -i 's/$/ pass=train dtype=f16/' f16.cases && rnnbench check --impl "
                         "naive,blas --checks values,saturation,sparse f16.cases"));
}

#define CASES " mode=lstm,gru layers=2 input=33 hidden=24 seq=4 batch=3 pass=infer,train"

Test(precision, rounding_inside_fails_until_it_is_declared) {
    static const char *const kinds[][2] = {{"bf16", "bf16"}, {"f16", "f16"}, {"tf32", "tf32"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *kernel = rb_intern_printf("honest_math_%s", kinds[i][0]);
        expect_text(expect_exit(1, shell(FAULTY CASES, kernel)).out,
                    rb_intern_printf("k:%s", kinds[i][1]));
        expect_exit(0, shell(FAULTY CASES " --math k:%s", kernel, kinds[i][0]));
    }
    expect_exit(1, shell(FAULTY CASES " --math k:tf32", "honest_math_bf16"));
    expect_text(expect_exit(0, shell(FAULTY CASES, "honest_declared_math")).out, "math=bf16");
    expect_no_text(expect_exit(1, shell(FAULTY CASES, "input_tail")).out, "--math");
    expect_exit(2, shell(FAULTY CASES " --math k:int8", "honest_math_bf16"));
}

Test(precision, declared_rounding_hides_no_fault) {
    expect_exit(1, shell(FAULTY "--math k:bf16 --checks values mode=lstm hidden=512 seq=4 batch=2 "
                                "--out r.jsonl",
                         "math_loses_b_hh"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const char *again =
        g_array_index(result_at(results, 0)->errors, struct rb_error_record, 0).reproduce;
    expect_text(again, "--math x:bf16");
    expect_exit(1, shell("%s --no-shrink", again));
    expect_exit(1, shell(FAULTY "--math k:bf16" CASES, "math_poor_tanh"));
}

Test(precision, a_tolerance_for_one_label_loosens_no_other) {
    const char *both = "FAULT=honest_math_bf16 rnnbench check --no-shrink --checks values --impl "
                       "a=$BUILT/tests/faulty.so,b=$BUILT/tests/faulty.so mode=gru hidden=9 seq=3";
    expect_exit(1, shell("%s --tolerance a:0.05 --out r.jsonl", both));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "9:pass 9:fail");
    expect_exit(2, shell("%s --tolerance b:0.05 --out r.jsonl --resume", both));
    expect_exit(0, shell("%s --tolerance a:0.05 --tolerance b:y=0.05,hn=0.05", both));
    expect_exit(2, shell("%s --tolerance c:0.05", both));
}

Test(precision, a_dump_of_each_type_replays) {
    static const char *const types[][2] = {{"bf16", "BF16"}, {"f16", "F16"}, {"int8", "U8"}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        expect_exit(1, shell("rm -rf d; " FAULTY "mode=lstm hidden=9 proj=5 seq=3 batch=2 dtype=%s "
                             "--dump d",
                             "narrow_loses_b_hh", types[i][0]));
        expect_exit(0, shell("grep -aq '\"%s\"' d/*", types[i][1]));
        expect_exit(1, shell(FAULTY "d/* --checks values", "narrow_loses_b_hh"));
        expect_exit(0, shell("rnnbench check --impl naive,blas d/*"));
    }
}

Test(precision, a_file_s_weights_can_take_each_type) {
    expect_exit(1, shell(FAULTY "mode=gru input=5 hidden=9 seq=3 --dump d", "input_tail"));
    expect_text(expect_exit(0, shell("rnnbench check --impl blas d/* dtype=f32,bf16,f16,int8")).out,
                "4 passed");
}

Test(precision, errors_stand_beside_speeds) {
    expect_exit(0, shell("rnnbench run --impl blas --checks values --budget 0.01 --out r.jsonl "
                         "mode=lstm hidden=32 seq=4 batch=4 dtype=f32,f16,bf16,int8"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    /* Each is within a few times its type's last rounding. */
    static const double roundings[] = {0x1p-24, 0x1p-11, 0x1p-8, 0x1p-5};
    for (size_t i = 0; i < G_N_ELEMENTS(roundings); i++) {
        const struct rb_accuracy accuracy = result_at(results, i)->accuracy;
        cr_expect(accuracy.rms_error > roundings[i] / 4 && accuracy.rms_error < 8 * roundings[i]);
        cr_expect_gt(accuracy.max_error, accuracy.rms_error);
    }
    expect_text(shell("rnnbench report r.jsonl").out, "against f32");
    expect_text(expect_exit(0, shell("rnnbench plot r.jsonl")).out, "types.png");

    const struct outcome compared =
        shell("rnnbench compare naive k=$BUILT/tests/faulty.so --env k:FAULT=honest_declared_math "
              "--checks values --budget 0.01 mode=lstm hidden=32 seq=4");
    expect_text(compared.out, "k is less accurate");
}

Test(precision, onednn_runs_bf16_where_the_cpu_can) {
    if (shell("test -e $BUILT/lib/rnnbench/onednn.so && grep -qw avx512vl /proc/cpuinfo").exit != 0)
        cr_skip_test("oneDNN's bf16 needs oneDNN and AVX-512");
    list_battery("bf16");
    expect_exit(0, shell("rnnbench check --paths usual --impl onednn typed.cases"));
}

Test(precision, int8_may_take_either_side_of_many_ties) {
    expect_exit(0, shell("rnnbench check --impl naive,blas --checks values --seed 25 "
                         "mode=augru_classic dir=bi_sum input=3 hidden=59 seq=2 batch=3 dtype=int8 "
                         "bias=0 state=0 data=pruned"));
}

Test(precision, errors_of_equal_extreme_integers_may_all_go_one_way) {
    static const char *const cases[] = {
        ("mode=lstm dir=bi_sum input=3 hidden=2 proj=129 gate_activation=hard_sigmoid seq=2 "
         "--seed 2028"),
        "mode=rnn_relu dir=bi input=560 hidden=47 seq=14 batch=19 --seed 2028",
        "mode=augru_classic dir=bi_sum input=21 hidden=47 activation=relu seq=266 --seed 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_exit(0, shell("rnnbench check --impl naive --checks rounding "
                             "dtype=int8 %s",
                             cases[i]));
}

Test(precision, a_narrow_case_is_refused_where_its_fp32_data_would_not_fit) {
#if RB_ADDRESS_SANITIZER
    cr_skip_test("the sanitizer's own mappings exceed any such limit");
#endif
    expect_text(expect_exit(2, shell("ulimit -v 1200000; rnnbench check --impl naive --force "
                                     "mode=lstm hidden=3072 seq=1 dtype=int8"))
                    .err,
                "of memory");
}
