/* Kernels that take only some sizes or options: the fitted battery, and what a pass then means. */
#include "check/slow_teams.h"
#include "check/trial.h"
#include "tests/wrapped_support.h"

#define FIXED "HIDDEN=3 "
#define OWN " mode=gru input=2 hidden=3 seq=3 batch=2 "
#define GATE                                                                                       \
    "rnnbench gate a=$BUILT/tests/wrapped.so b=$BUILT/tests/wrapped.so --metrics memory "          \
    "--no-shrink "

SCRATCH_SUITE(narrow_scope);

/* The line that follows "For a verdict". */
static const char *suggested_command(struct outcome outcome) {
    const char *advice = strstr(outcome.err, "For a verdict");
    cr_assert_not_null(advice, "%s", outcome.err);
    return strchr(advice, '\n') + 1;
}

Test(narrow_scope, the_fitted_battery_keeps_the_network_and_varies_the_rest) {
    expect_exit(0, shell(FIXED CHECK_WRAPPED "--battery mode=gru dir=rev input=2 hidden=3 bias=0 "
                                             "--checks values --out r.jsonl"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_geq(results->results->len, 60);
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result = result_at(results, i);
        cr_expect_eq(result->status, RB_PASS, "%s", result->case_id);
        expect_text(result->case_id, "mode=gru dir=rev input=2 hidden=3 ");
        expect_text(result->case_id, "bias=0");
    }
    static const char *const varied[] = {"seq=65539",   "batch=65539",  "state=0",
                                         "data=pruned", "data=lasting", "lifetime=66000"};
    for (size_t i = 0; i < G_N_ELEMENTS(varied); i++)
        expect_text(read_file("r.jsonl"), varied[i]);
    expect_exit(1, shell(FIXED "FAULT=late_steps " CHECK_WRAPPED "--battery" OWN
                               "--checks values --no-shrink --fail-fast"));
    expect_text(expect_exit(2, shell(CHECK_WRAPPED "--battery --random 3")).err, "--random");
}

Test(narrow_scope, a_tensor_file_gives_its_network_to_the_battery) {
    expect_exit(0, shell("SEQ=4 BATCH=2 " CHECK_WRAPPED "--battery --checks values --out r.jsonl "
                         "$SOURCE/harness/tests/vectors/infer-gru_classic-bi-l3-i33-h3-t4-n5."
                         "safetensors batch=2"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_not_null(result_at(results, 0)->file);
    cr_expect_null(result_at(results, 1)->file);
    expect_text(result_at(results, 1)->case_id, "layers=3 dir=bi input=33 hidden=3 seq=4 batch=2");
}

Test(narrow_scope, a_battery_that_was_nearly_all_declined_gives_no_verdict_but_a_command) {
    static const char *const kernel = "export HIDDEN=40 SEQ=3 BATCH=7; ";
    const struct outcome battery =
        expect_exit(4, shell("%s" CHECK_WRAPPED "--checks values --out r.jsonl", kernel));
    expect_text(battery.out, "NO VERDICT, w ran too little of the battery: 1 passed");
    expect_text(shell("rnnbench report r.jsonl").out, "NO VERDICT, w ran too little");
    expect_text(suggested_command(battery), "--battery mode=gru hidden=40 seq=3 batch=7");
    expect_exit(0, shell("%s%s", kernel, suggested_command(battery)));
}

Test(narrow_scope, what_is_not_claimed_takes_one_line) {
    const char *cases = "mode=lstm,rnn_relu hidden=2 seq=2 pass=infer,train dtype=f32,bf16";
    const char *brief = expect_exit(0, shell(CHECK_WRAPPED "--checks values %s", cases)).out;
    expect_text(brief,
                "on 7 cases: the plugin does not claim dtype=bf16, pass=train, mode=rnn_relu");
    expect_text(shell(CHECK_WRAPPED "--checks values --details %s", cases).out,
                "the plugin does not claim pass=train\n");
}

Test(narrow_scope, a_gate_fits_its_corners_to_its_cases) {
    static const char *const own = "mode=gru input=2 hidden=13 seq=3 batch=2";
    const char *red =
        expect_exit(1, shell("HIDDEN=13 " GATE "--env b:FAULT=late_steps --fail-fast %s", own)).out;
    expect_text(red, "mode=gru input=2 hidden=13 seq=127 batch=2");
    expect_exit(0, shell("HIDDEN=13 SEQ=3 BATCH=2 " GATE "%s", own));
}

Test(narrow_scope, a_gate_whose_corners_were_all_declined_gives_no_verdict) {
    const struct outcome gate =
        expect_exit(4, shell("THREADS=2 " GATE "--threads 2 --allow-inconclusive" OWN));
    expect_text(gate.out, "NO VERDICT, b ran too little of the corners");
    expect_text(suggested_command(gate), "--threads 2 --battery mode=gru input=2 hidden=3");
}

static const char *reason_in(const char *variables, const char *words) {
    expect_exit(4, shell("%s " CHECK_WRAPPED "%s --out r.jsonl --overwrite", variables, words));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    return result_at(results, 0)->reason;
}

Test(narrow_scope, a_lack_of_a_convenience_names_the_words_that_run) {
    const char *plain =
        rb_intern_printf("UNCLAIMED=%" G_GUINT64_FORMAT, RB_FEATURE_NO_STATE | RB_FEATURE_NO_BIAS);
    cr_expect_str_eq(reason_in(plain, OWN "state=0"),
                     "the plugin does not claim state=0; the case runs with state=1");
    expect_text(reason_in(plain, OWN "state=0 bias=0"), "runs with state=1 bias=1");
    expect_text(reason_in("STATELESS=1", OWN), "itself; the case runs with state=0 final=0");
    /* Only words that were seen to work. */
    expect_no_text(reason_in(rb_joined(plain, " ", "HIDDEN=4"), OWN "state=0"), "runs with");
    expect_no_text(reason_in(plain, OWN "state=0 pass=train"), "runs with");

    static const char *const file = "$SOURCE/harness/tests/vectors/"
                                    "augru_classic-fwd-l1-i5-h9-t4-n17-nobias-nostate.safetensors";
    expect_text(reason_in(plain, file), "runs with state=1 bias=1");
    expect_exit(0, shell("%s " CHECK_WRAPPED "%s state=1 bias=1 --checks values", plain, file));
}

/* The slow kernel sleeps for 4 ms in each row, which is twice the deadline in all. */
Test(narrow_scope, a_kernel_that_is_slow_on_a_team_has_not_hung) {
    const char *check = CHECK_WRAPPED "--timeout 0.5 --checks values --no-shrink "
                                      "mode=gru hidden=2 seq=1 batch=256";
    expect_exit(0, shell("FAULT=slow %s --threads 2", check));
    expect_text(expect_exit(1, shell("FAULT=slow %s", check)).out, "did not return");
    expect_text(expect_exit(1, shell("FAULT=hang %s --threads 2", check)).out, "did not return");
}

/* A kernel that takes a second for each row, and is wrong if the trial's seed is 0. */
static bool take_slow_step(struct rb_trial *trial, const struct rb_check_step *step) {
    trial->calls++;
    trial->session->forward_s = (double)step->c.problem.batch;
    return trial->settings.seed != 0 && trial->session->forward_s < trial->session->timeout;
}

Test(narrow_scope, only_an_extra_team_may_be_judged_on_a_part_and_then_it_says_so) {
    const struct rb_check_step step = {.c.problem = {.seq = 1, .batch = 4096}};
    rb_session session = {.threads = 8, .timeout = 20};
    const struct rb_trial hung = {
        .settings.seed = 1, .threads = 1, .session = &session, .failure.cause = RB_CAUSE_HANG};

    struct rb_trial trial = hung;
    cr_expect(rb_passes_given_time(&trial, &step, take_slow_step));
    cr_expect_eq(session.forward_s, 1);
    expect_text(trial.note, "a part of it was judged");

    trial = hung;
    trial.settings.seed = 0;
    cr_expect(!rb_passes_given_time(&trial, &step, take_slow_step));

    trial = hung;
    trial.threads = session.threads;
    cr_expect(rb_passes_given_time(&trial, &step, take_slow_step));
    cr_expect_eq(session.forward_s, 4096);
    cr_expect_null(trial.note);
}
