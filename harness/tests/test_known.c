/* --known: what an entry accepts, and above all what it does not. */
#include "job/known.h"
#include "model/case.h"
#include "tests/support.h"

SCRATCH_SUITE(known);

#define LINE "mode=gru hidden=4 seq=2"

/* By default, `mine` on one thread has wrong values in y. */
struct example {
    const char *entries;
    bool accepted;
    enum rb_outcome status;
    const char *case_line, *checks, *file, *message;
};

static bool is_accepted(struct example example) {
    write_file("known", example.entries);
    g_autoptr(GError) cause = NULL;
    g_autoptr(rb_known) known = rb_known_read((char *[]){(char *)"known", NULL}, &cause);
    cr_assert_not_null(known, "%s", known != NULL ? "" : cause->message);

    struct rb_case c;
    cr_assert(rb_case_parse(example.case_line != NULL ? example.case_line : LINE, &c, NULL));
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(struct rb_error_record));
    g_auto(GStrv) checks = g_strsplit(example.checks != NULL ? example.checks : "values", " ", -1);
    for (char **check = checks; *check != NULL; check++) {
        const struct rb_error_record error = {
            .check = *check, .message = example.message, .tensor = "y"};
        g_array_append_val(errors, error);
    }
    const struct rb_result_record result = {.case_id = rb_intern_taking(rb_case_id(&c)),
                                            .file = example.file,
                                            .impl = "mine",
                                            .threads = 1,
                                            .status = example.status != RB_PASS ? example.status
                                                                                : RB_FAIL,
                                            .errors = errors};
    return rb_known_accepts(known, &result) != NULL;
}

Test(known, an_entry_accepts_the_failure_that_it_describes_and_no_other) {
    static const struct example examples[] = {
        {LINE, true},
        {"# nothing\n\n", false},
        {LINE, false, .case_line = LINE " layers=2"},
        {LINE, false, .case_line = LINE " input=3"},
        {LINE " *", true, .case_line = LINE " layers=2"},
        {"mode=lstm *", false},
        {"mode=lstm,gru hidden=2..8*2 seq=1..3 name=n", true},
        {"mode=gru hidden=2..8*2 seq=1..3", false, .case_line = "mode=gru hidden=3 seq=2"},
        {LINE " lengths=2:1", true, .case_line = LINE " lengths=2:1"},
        {LINE " lengths=2:1", false, .case_line = LINE " lengths=1:2"},
        {LINE " impl=other,mine threads=1,2 tensor=y", true},
        {LINE " impl=other", false},
        {LINE " threads=2", false},
        {LINE " tensor=hn", false},
        {LINE, false, .checks = "weights"},
        {LINE " check=weights", false},
        {LINE " check=weights", false, .checks = "weights bounds"},
        {LINE " check=weights,bounds", true, .checks = "weights bounds"},
        {LINE " check=weights\n" LINE " check=bounds", true, .checks = "weights bounds"},
        {LINE " check=all", true, .checks = "weights timed"},
        {LINE " check=all", false, .status = RB_CRASH},
        {LINE " status=crash", true, .status = RB_CRASH},
        {LINE " status=crash", false, .status = RB_TIMEOUT},
        {LINE " status=crash", false, .status = RB_CRASH,
         .message = "forward died of signal 9 (Killed)"},
        {LINE, false, .file = "a/m.safetensors"},
        {"file=a/m.safetensors", true, .file = "a/m.safetensors"},
        {"file='m 1.safetensors'", true, .file = "/a/m 1.safetensors"},
        {"file=a/m.safetensors", false, .file = "b/m.safetensors"},
        {"file=m.safetensors", false, .file = "lstm.safetensors"},
        {"file=m.safetensors", false},
        {"\xEF\xBB\xBF\t" LINE "  Impl = other, mine Checks=Values # not impl=x\r\n", true},
        {LINE " name=\"a * impl=x\"", true},
        {LINE " name=\"a * impl=x\"", false, .case_line = LINE " layers=2"},
        {LINE " name=run#2 impl=other", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        cr_expect_eq(is_accepted(examples[i]), examples[i].accepted, "example %zu: %s", i,
                     examples[i].entries);
}

Test(known, a_bad_line_is_refused_by_its_place) {
    static const char *const lines[] = {
        "mode=gru",          "impl=mine",         LINE " check=valeus", LINE " status=slower",
        LINE " imp=mine",    LINE " impl=",       LINE " impl=a,,b",    LINE " impl=a impl=b",
        LINE " threads=two", LINE " impl= seq=2", "mode=gru hidden=4*", LINE " impl='mine"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        write_file("known", rb_intern_printf("# first\n%s\n", lines[i]));
        g_autoptr(GError) error = NULL;
        cr_assert_null(rb_known_read((char *[]){(char *)"known", NULL}, &error), "%s", lines[i]);
        expect_text(error->message, "known:2:");
    }
}

#define CASES " --checks values --known known mode=gru seq=2 hidden=20..22 "

Test(known, accepted_failures_are_stored_and_not_fatal_and_stale_entries_are_named) {
    write_file("script", "wrong 20\n");
    write_file("known", "mode=gru seq=2 hidden=20 # the reason\nmode=gru seq=2 hidden=21\n"
                        "mode=gru seq=2 hidden=99\n");
    const struct outcome outcome = expect_exit(
        0, shell("rnnbench check --fail-fast --out r.jsonl --junit r.xml --impl" MOCK CASES));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "20:fail+ 21:pass 22:pass");
    expect_text(outcome.err, "known:2");
    expect_no_text(outcome.err, "known:1");
    expect_no_text(outcome.err, "known:3");
    expect_text(shell("rnnbench report r.jsonl").out, "the reason");
    expect_no_text(read_file("r.xml"), "<failure");

    write_file("known", "");
    expect_exit(1, shell("rnnbench check --out r.jsonl --resume --impl" MOCK CASES));
    write_file("known", "* impl=m\n");
    expect_exit(0, shell("rnnbench check --out r.jsonl --resume --impl" MOCK CASES));
}

Test(known, a_gate_passes_an_accepted_side_only_if_the_other_is_right) {
    write_file("script", "wrong 20\n");
    write_file("known", "mode=gru seq=2 hidden=20 impl=m\n");
    const char *gate =
        "rnnbench gate --metrics memory --budget 0.01 a=$BUILT/tests/mock.so" MOCK CASES;
    expect_exit(0, shell("%s --out r.jsonl && rnnbench gate r.jsonl", gate));
    expect_exit(1, shell("%s --env a:MOCK=script", gate));
}
