/* Whatever a plugin does, rnnbench says so and goes on. The manners are in faulty/unruly.c. */
#include "tests/support.h"

#define UNRULY "--impl \"k=$BUILT/tests/unruly.so\""
/* The plugin misbehaves on the first of them. */
#define TWO_CASES "mode=lstm hidden=3,4 seq=1 --checks values"

SCRATCH_SUITE(unruly);

static struct outcome check(const char *manner, const char *arguments) {
    return shell("rnnbench check " UNRULY " --env k:MANNER=%s %s --out r.jsonl --overwrite", manner,
                 arguments);
}

static void expect_result(size_t index, enum rb_outcome status, const char *reason) {
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_result_record *result = result_at(results, index);
    cr_expect_eq(result->status, status, "%s: %s", result->case_id,
                 result->reason != NULL ? result->reason : "passed");
    if (reason != NULL)
        expect_text(result->reason != NULL ? result->reason : "", reason);
}

static void expect_only_first_case(enum rb_outcome status, const char *reason) {
    expect_result(0, status, reason);
    expect_result(1, RB_PASS, NULL);
}

/* A killed child may take a moment to die, and stays a zombie where nothing reaps orphans. */
static void expect_no_child_left(void) {
    cr_assert_str_not_empty(read_file("children"));
    expect_exit(0, shell("for pid in $(cat children); do"
                         "  while grep -qs '^State:.[^ZX]' /proc/$pid/status; do"
                         "    ((SECONDS < 30)) || exit 1; sleep 0.05;"
                         "  done;"
                         "done"));
}

Test(unruly, what_a_plugin_prints_goes_to_stderr) {
    const struct outcome run = expect_exit(0, check("prints", TWO_CASES " --format csv"));
    expect_text(run.out, "hidden=3");
    expect_no_text(run.out, "chatter");
    expect_text(run.err, "chatter from loading");
    expect_text(run.err, "chatter from forward");
}

Test(unruly, using_all_that_malloc_usable_size_gives_is_no_overrun) {
    expect_exit(0, check("fills_its_blocks", "mode=lstm hidden=3 seq=1"));
}

Test(unruly, exiting_with_code_0_is_a_crash) {
    expect_exit(1, check("exits", TWO_CASES));
    expect_only_first_case(RB_CRASH, "forward ended the process with exit code 0");
}

Test(unruly, the_run_goes_on_after_an_abort) {
    expect_exit(1, check("aborts", TWO_CASES));
    expect_only_first_case(RB_CRASH, "forward died of signal 6");
}

Test(unruly, the_run_goes_on_after_a_hang) {
    expect_exit(1, check("hangs", TWO_CASES " --timeout 1"));
    expect_only_first_case(RB_TIMEOUT, "forward did not return");
}

Test(unruly, a_failed_hook_is_reported_with_its_reason) {
    expect_exit(1, check("fails", TWO_CASES));
    expect_only_first_case(RB_FAIL, "forward failed: three is unlucky");
}

Test(unruly, a_declined_case_is_unsupported) {
    expect_exit(0, check("declines", TWO_CASES));
    expect_only_first_case(RB_UNSUPPORTED, "three is unlucky");
}

Test(unruly, a_claimed_feature_that_was_always_declined_is_named) {
    write_file("three.cases", "mode=lstm hidden=4 seq=1\nmode=lstm hidden=3 seq=1 pass=train\n"
                              "mode=lstm dir=rev hidden=3,4 seq=1\n");
    expect_text(expect_exit(0, check("declines", "three.cases --checks values")).err,
                "untested: pass=train;");
    expect_no_text(expect_exit(0, check("infers_only", "three.cases --checks values")).err,
                   "untested");
}

Test(unruly, a_crash_on_load_spares_the_other_plugins) {
    expect_exit(1, check("crashes_on_load", "--impl naive mode=lstm hidden=1 seq=1"));
    expect_only_first_case(RB_CRASH, "loading the plugin died of signal 6");
}

Test(unruly, a_hang_on_load_times_out) {
    expect_exit(1, check("hangs_on_load", "mode=lstm hidden=1 seq=1 --load-timeout 0.2"));
    expect_result(0, RB_TIMEOUT, "loading the plugin did not return");
}

Test(unruly, forked_children_do_not_outlive_the_run) {
    expect_exit(0, check("forks", TWO_CASES));
    expect_no_child_left();
}

Test(unruly, a_forked_child_does_not_hide_a_crash) {
    expect_exit(1, check("forks_and_aborts", TWO_CASES));
    expect_only_first_case(RB_CRASH, "forward died of signal 6");
    expect_no_child_left();
}

Test(unruly, killing_a_check_takes_the_workers_of_every_thread_along) {
    expect_exit(0, shell("rnnbench check " UNRULY " --env k:MANNER=hangs mode=lstm hidden=3 "
                         "seq=1,2 --jobs 2 >/dev/null 2>&1 &"
                         "until (($(cat children | wc -w) == 2)); do"
                         "  ((SECONDS < 30)) || exit 1; sleep 0.05;"
                         "  cat /proc/$!/task/*/children >children;"
                         "done; kill -9 $!"));
    expect_no_child_left();
}

Test(unruly, a_bad_table_is_refused) {
    static const char *const refusals[][2] = {
        {"no_table", "returned NULL"},
        {"wrong_abi", "abi_major"},
        {"short_table", "size"},
        {"no_forward", "no forward hook"},
        {"no_backward", "no backward hook"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        expect_text(expect_exit(2, check(refusals[i][0], TWO_CASES)).err, refusals[i][1]);
}

Test(unruly, a_library_without_the_entry_point_is_refused) {
    const struct outcome run =
        shell("rnnbench check --impl \"$BUILT/tests/no_entry_point.so\" " TWO_CASES);
    expect_text(expect_exit(2, run).err, "does not export rnnbench_impl()");
}

Test(unruly, a_file_that_is_no_library_is_refused) {
    write_file("text.so", "This is not a library.\n");
    const struct outcome run = shell("rnnbench check --impl ./text.so " TWO_CASES);
    expect_text(expect_exit(2, run).err, "cannot use ./text.so as a plugin");
}

Test(unruly, a_name_that_is_not_utf8_needs_a_label) {
    expect_exit(0, shell("cp $BUILT/tests/unruly.so caf\xe9.so"));
    expect_exit(2, shell("rnnbench check --impl ./caf\xe9.so " TWO_CASES));
    expect_exit(0, shell("rnnbench check --impl k=./caf\xe9.so " TWO_CASES));
}

Test(unruly, a_table_from_a_later_header_works) {
    expect_exit(0, check("future_table", "mode=lstm hidden=3 seq=2 pass=train"));
    expect_result(0, RB_PASS, NULL);
}

/* The plugin aborts on what it did not claim, so the pass covers the cases that checks derive. */
Test(unruly, an_inference_plugin_is_sent_nothing_else) {
    write_file("four.cases", "mode=lstm hidden=5 seq=3 batch=2\n"
                             "mode=lstm hidden=5 seq=3 batch=2 pass=train\n"
                             "mode=lstm hidden=5 seq=3 lengths=3:1\n"
                             "mode=lstm hidden=5 seq=3 batch=2 peephole=1\n");
    expect_exit(0, check("infers_only", "four.cases --checks all"));
    expect_result(0, RB_PASS, NULL);
    expect_result(1, RB_UNSUPPORTED, "train");
    expect_result(2, RB_UNSUPPORTED, "lengths");
    expect_result(3, RB_UNSUPPORTED, "peephole");
}

Test(unruly, no_check_sends_an_option_that_was_not_claimed) {
    expect_exit(0, check("claims_lstm_only", "mode=lstm hidden=5 seq=3 batch=2 --checks all"));
    expect_result(0, RB_PASS, NULL);
}

Test(unruly, a_run_in_which_nothing_ran_is_no_success) {
    expect_exit(4, check("infers_only", "mode=lstm hidden=5 seq=3 pass=train"));
    expect_exit(4, check("declines", "mode=lstm hidden=3 seq=3"));
}
