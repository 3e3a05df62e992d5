/* For the tests that feed `rnnbench cases`. */
#ifndef RB_TESTS_CASES_SUPPORT_H
#define RB_TESTS_CASES_SUPPORT_H

#include "tests/support.h"

/* Gives what went to stderr. */
static inline const char *expect_ids(const char *arguments, const char *ids) {
    const struct outcome outcome = expect_exit(0, shell("rnnbench cases %s", arguments));
    cr_expect_str_eq(outcome.out, ids, "%s gave:\n%s", arguments, outcome.out);
    return outcome.err;
}

static inline void expect_refusal(const char *arguments, const char *message) {
    const struct outcome outcome = expect_exit(2, shell("rnnbench cases %s", arguments));
    cr_expect_str_empty(outcome.out);
    expect_text(outcome.err, message);
}

#endif
