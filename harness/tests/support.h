/* Runs the built program as a user would, in a scratch folder. */
#ifndef RB_TESTS_SUPPORT_H
#define RB_TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <glib.h>
#include <string.h>

#include "store/results.h"

/* One for all suites: Criterion leaks a running test's deadline when an earlier one joins it. */
#define TEST_SECONDS 900

/* Its strings are interned. */
struct outcome {
    int exit;
    const char *out, *err;
};

/* Each test of the suite starts in an empty folder of its own. */
#define SCRATCH_SUITE(name)                                                                        \
    TestSuite(name, .init = enter_scratch, .fini = leave_scratch, .timeout = TEST_SECONDS)

/* The plugin of tests/mock/ as `m`, following the file "script". */
#define MOCK " m=$BUILT/tests/mock.so --env m:MOCK=script "

void enter_scratch(void);
void leave_scratch(void);

/* A bash command with rnnbench on its PATH, $SOURCE the checkout and $BUILT the build tree.
 * $TESTED_BIN, if set, is the folder of another build of the program. */
struct outcome shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

void write_file(const char *path, const char *text);
const char *read_file(const char *path);

rb_results *read_results(const char *path);
const struct rb_result_record *result_at(const rb_results *results, size_t index);

/* "4:pass 5:fail": the `hidden` and status of a file's results that count, of that implementation
 * or of all. An accepted failure ends in "+". */
const char *statuses_in(const char *path, const char *impl);

/* Fails the test unless the command ended with that code. */
struct outcome expect_exit(int code, struct outcome outcome);
void expect_text(const char *text, const char *part);
void expect_no_text(const char *text, const char *part);

#endif
