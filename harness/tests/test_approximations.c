/* Kernels that approximate, on mock/approximate.c: their declarations, the probe and the hints. */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <math.h>

#include "tests/support.h"

SCRATCH_SUITE(approximations);

#define KERNEL "--impl k=$BUILT/tests/approximate.so --env k:TRAITS=%s "
#define CHECK "rnnbench check --jobs 1 --no-shrink " KERNEL
#define NUMBERS "--checks values,saturation,sparse,rounding,activations,steps "
#define PROBE CHECK "--checks activations "
#define LSTM " mode=lstm input=9 hidden=21 seq=5 batch=3 "
#define EVERY_CELL " mode=lstm,gru,gru_classic,augru,rnn_tanh input=9 hidden=21 seq=5 batch=3 "

/* Arrays, because Criterion copies each one to another process. */
struct kind {
    char traits[32], type[8];
};

static struct kind kinds[] = {{"rational", "f32"},       {"limit=2", "f32"},
                              {"dynamic", "f32"},        {"dynamic,coarse", "f32"},
                              {"fixed,limit=8", "int8"}, {"fixed,limit=10", "f32"}};

static const char *declared(const struct kind *kind, const char *slip) {
    return rb_intern_printf("%s,declares,%s", kind->traits, slip);
}

ParameterizedTestParameters(approximations, an_honest_kernel_passes_and_each_slip_fails) {
    return cr_make_param_array(struct kind, kinds, G_N_ELEMENTS(kinds));
}

ParameterizedTest(struct kind *kind, approximations, an_honest_kernel_passes_and_each_slip_fails) {
    static const char *const slips[] = {"lost_bias", "last_column", "coefficient"};
    const char *honest = declared(kind, "honest");
    expect_text(expect_exit(0, shell(CHECK LSTM "dtype=%s", honest, kind->type)).out, "1 passed");
    expect_exit(0, shell(CHECK "--random 12 --checks values,steps,sparse", honest));
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++)
        expect_exit(1, shell(CHECK NUMBERS LSTM "dtype=%s", declared(kind, slips[i]), kind->type));
}

/* What follows "give " in the first failure of that file, or NULL. */
static const char *advice_in(const char *path) {
    g_autoptr(rb_results) results = read_results(path);
    const char *reason = result_at(results, 0)->reason, *start = strstr(reason, "give --");
    if (start == NULL)
        return NULL;
    start += strlen("give ");
    return rb_intern_printf("%.*s", (int)(strstr(start, ", with which") - start), start);
}

static const char *advice_for(const char *traits, const char *words) {
    expect_exit(1, shell(CHECK NUMBERS "%s --overwrite --out r.jsonl", traits, words));
    return advice_in("r.jsonl");
}

Test(approximations, an_undeclared_one_fails_with_the_declaration_that_passes) {
    static const char *const expected[][3] = {
        {"rational", LSTM, "activation_error=0.0014"},
        {"limit=10", LSTM, "cell_limit=10"},
        {"dynamic", LSTM, "dynamic_int8"},
        {"rational,dynamic", "mode=gru hidden=16 seq=2", "activation_error=0.0014,dynamic_int8"},
        {"fixed,limit=8", LSTM "dtype=int8", "activation_error=0.00037,cell_limit=8,fixed_point"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const char *advice = advice_for(expected[i][0], expected[i][1]);
        cr_assert_str_eq(advice, rb_intern_printf("--declare k:%s", expected[i][2]));
        expect_exit(0, shell(CHECK NUMBERS "%s %s", expected[i][0], expected[i][1], advice));
    }
}

Test(approximations, a_fault_is_not_taken_for_rounding) {
    /* Each of these would pass the limits of bf16 on this case. */
    expect_exit(0, shell(CHECK "--checks values --math k:bf16" LSTM, "rational,coefficient"));
    expect_no_text(advice_for("rational,coefficient", LSTM), "--math");
    expect_no_text(advice_for("coefficient", "mode=gru layers=12 hidden=2 seq=2"), "--math");
    cr_expect_null(advice_for("rational,last_column", LSTM));
    expect_text(read_file("r.jsonl"), "tanh that is off by up to 1.3");
    cr_expect_null(advice_for("dynamic,scale_128", LSTM));
    cr_expect_null(advice_for("lost_bias", "mode=gru hidden=9 seq=3"));
    expect_no_text(read_file("r.jsonl"), "off by");
}

Test(approximations, lossless_data_shows_a_scale_that_is_one_level_off) {
    expect_exit(0, shell(CHECK "--checks values" LSTM, "dynamic,declares,scale_128"));
    expect_exit(1, shell(CHECK "--checks rounding" LSTM, "dynamic,declares,scale_128"));
}

static double largest_error(const struct rb_result_record *result, size_t curve) {
    cr_assert_gt(rb_length(result->activations), curve, "%s", result->case_id);
    const GArray *errors = g_array_index(result->activations, struct rb_curve_record, curve).errors;
    double largest = 0;
    for (size_t i = 0; i < errors->len; i++)
        largest = fmax(largest, fabs(g_array_index(errors, double, i)));
    return largest;
}

Test(approximations, the_probe_reads_a_known_error_in_every_cell) {
    for (int pattern = 1; pattern <= 4; pattern++) {
        const char *traits =
            rb_intern_printf("worst=%d,error=1e-3%s", pattern, pattern % 2 == 1 ? ",seq=5" : "");
        expect_exit(0, shell(PROBE "--declare k:activation_error=%s %s", traits, "1e-3",
                             EVERY_CELL "--overwrite --out r.jsonl"));
        g_autoptr(rb_results) results = read_results("r.jsonl");
        for (size_t i = 0; i < results->results->len; i++)
            cr_expect_float_eq(largest_error(result_at(results, i), 0), 1e-3, 7e-5, "%s", traits);
        expect_text(
            shell(PROBE "--declare k:activation_error=%s %s", traits, "7e-4", EVERY_CELL).out,
            "0 passed, 5 failed");
    }
    expect_text(expect_exit(0, shell("rnnbench plot r.jsonl")).out, "activations.png");
}

Test(approximations, the_probe_sees_a_tail_and_a_kernel_without_states) {
    expect_text(expect_exit(1, shell(PROBE "%s", "rational,declares,tail_coefficient",
                                     "mode=lstm hidden=9 seq=2"))
                    .out,
                "unit 8 gives");
    expect_exit(
        0, shell(PROBE "%s", "rational,declares,tail_coefficient", "mode=lstm hidden=16 seq=2"));
    const char *stateless = "mode=lstm,gru hidden=9 seq=3 state=0 final=0";
    expect_text(shell(PROBE "%s", "worst=3,error=1e-3,declares,stateless", stateless).out,
                "2 passed");
    expect_text(
        shell(PROBE "%s", "limit=9,error=1e-4,declares,stateless,coefficient", stateless).out,
        "2 failed");
}

Test(approximations, a_cell_limit_must_be_the_kernel_s_own) {
    expect_exit(0, shell(PROBE "--declare k:cell_limit=%d" LSTM, "limit=300", 300));
    expect_exit(1, shell(PROBE "--declare k:cell_limit=%d" LSTM, "limit=300", 400));
    expect_exit(1, shell(PROBE "--declare k:cell_limit=%d" LSTM, "limit=400", 300));
    expect_exit(1, shell(CHECK "--checks values --declare k:cell_limit=1" LSTM, "honest"));
}

Test(approximations, gradients_are_judged_where_a_rule_covers_them) {
    const char *train = " mode=lstm,gru layers=2 hidden=9 seq=5 batch=3 pass=train ";
    expect_text(shell(CHECK NUMBERS "%s", "rational,limit=0.5,declares", train).out, "2 passed");
    expect_exit(1, shell("rnnbench check --no-shrink --impl k=$BUILT/tests/faulty.so --env "
                         "k:FAULT=half_ignores_dcn --declare k:activation_error=1e-3,cell_limit=1 "
                         "--checks values dtype=bf16 %s",
                         train));
    const struct outcome barred =
        shell("rnnbench check --impl naive --declare naive:dynamic_int8 %s", train);
    cr_expect_neq(barred.exit, 0);
    expect_text(barred.out, "no rule judges gradients under dynamic_int8");
}

Test(approximations, two_sides_with_different_limits_share_their_timed_data) {
    expect_exit(0, shell("rnnbench run --impl naive " KERNEL "--checks values --budget 0.01 "
                         "mode=lstm hidden=9 seq=4 pass=infer,train --out r.jsonl",
                         "limit=0.5,declares"));
    cr_expect_str_eq(statuses_in("r.jsonl", "k"), "9:pass 9:pass");
}

Test(approximations, every_report_and_reproducer_has_the_declaration) {
    static const char *const formats[] = {"r.html", "r.md", "r.csv", "r.xml"};
    const char *words = "activation_error=0.002 cell_limit=8 dynamic_int8 fixed_point";
    const char *flag = "--declare k:activation_error=2e-3,fixed_point --declare k:dynamic_int8";
    expect_text(
        expect_exit(1, shell(CHECK "%s --out r.jsonl" LSTM, "limit=8,declares,lost_bias", flag))
            .out,
        words);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        shell("rnnbench report r.jsonl --out %s", formats[i]);
        expect_text(read_file(formats[i]), words);
    }
    expect_text(read_file("r.jsonl"), "--declare x:activation_error=2e-3,fixed_point,dynamic_int8");
    expect_exit(2, shell(CHECK "--out r.jsonl --resume" LSTM, "limit=8,declares,lost_bias"));
}

Test(approximations, a_bad_declaration_is_refused_with_its_cause) {
    static const char *const bad[][2] = {{"k:activation_error=0", "activation_error=E"},
                                         {"k:cell_limit=ten", "cell_limit=C"},
                                         {"k:int8", "dynamic_int8"},
                                         {"j:fixed_point", "such as 'k'"},
                                         {"k:activation_error=0.5", "from 0 to 0.1"},
                                         {"k:cell_limit=inf", "must be finite"},
                                         {"k:fixed_point", "needs a cell_limit"}};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        expect_text(expect_exit(2, shell(CHECK "--declare %s" LSTM, "honest", bad[i][0])).err,
                    bad[i][1]);
    expect_text(expect_exit(2, shell(CHECK LSTM, "error=nan,declares")).err, "activation_error");
}

Test(approximations, a_plugin_without_f32_is_sent_none) {
    expect_exit(0, shell(CHECK "--checks values --out r.jsonl" LSTM "dtype=f32,int8", "no_f32"));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "21:unsupported 21:pass");
    expect_text(read_file("r.jsonl"), "does not claim dtype=f32");
    expect_text(shell(CHECK "--checks values --random 20", "no_f32").out,
                "0 failed, 0 unsupported");
}
