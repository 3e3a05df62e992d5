/* Devices, declared conventions and slow starts, on mock/framework.c. */
#include "tests/support.h"

SCRATCH_SUITE(conventions);

#define GRU " mode=gru layers=2 hidden=5 seq=3 batch=3 "

static struct outcome check(const char *habits, const char *arguments) {
    return shell("rnnbench check --no-shrink --impl f=$BUILT/tests/framework.so "
                 "$(printf -- '--env f:%%s ' %s)" GRU "%s",
                 habits, arguments);
}

static void expect_excuse(const char *habit, uint64_t convention, const char *failed_check,
                          const char *name, const char *arguments) {
    expect_text(expect_exit(1, check(habit, arguments)).out, failed_check);
    const unsigned others = 7U ^ (unsigned)convention;
    expect_exit(1, check(rb_intern_printf("%s DECLARE=%u", habit, others), arguments));
    expect_exit(0, check(rb_intern_printf("%s DECLARE=%u", habit, (unsigned)convention),
                         rb_intern_printf("%s --out r.jsonl", arguments)));
    expect_text(expect_exit(0, shell("rnnbench report r.jsonl")).out, name);
    expect_text(expect_exit(0, shell("rnnbench report r.jsonl --format md")).out, name);
}

Test(conventions, an_empty_row_may_end_at_zero_only_if_declared) {
    expect_excuse("ZERO_EMPTY=1", RB_CONVENTION_EMPTY_ROW_ZERO, "padding:", "empty", "");
}

Test(conventions, a_declared_zero_is_required) {
    expect_text(expect_exit(1, check("DECLARE=1", "")).out, "padding:");
}

Test(conventions, flush_to_zero_may_stay_on_only_if_declared) {
#ifndef __x86_64__
    cr_skip_test("the mock sets the mode on x86-64 alone");
#endif
    expect_excuse("FLUSH=1", RB_CONVENTION_FLUSH_TO_ZERO, "fpmode:", "flush", "");
}

Test(conventions, buffers_stay_put_only_if_declared) {
    expect_excuse("KEEP_X=1", RB_CONVENTION_FIXED_BUFFERS, "passes:", "fixed", "pass=train");
}

Test(conventions, an_unknown_one_is_refused) {
    expect_text(expect_exit(2, check("DECLARE=1024", "")).err, "convention");
}

Test(conventions, a_device_is_checked_through_its_copies) {
    expect_exit(0, check("DEVICE=1", "pass=infer,train"));
    expect_text(expect_exit(1, check("DEVICE=lazy", "")).out, "values:");
}

Test(conventions, loading_has_a_deadline_of_its_own) {
    expect_exit(0, check("SLOW_LOAD=1.5", "--checks values --timeout 1"));
    const struct outcome late = check("SLOW_LOAD=60", "--checks values --load-timeout 0.1");
    expect_text(expect_exit(1, late).out, "loading the plugin did not return");
}
