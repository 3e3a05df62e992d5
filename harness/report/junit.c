/* A suite for each implementation and each compared pair, a test case for each record. */
#include <math.h>

#include "base/groups.h"
#include "base/text.h"
#include "report/formats.h"
#include "report/phrases.h"
#include "report/sections.h"

enum ending { PASSED, FAILURE, ERROR, SKIPPED, ENDINGS };

struct test {
    const char *suite, *name;
    double seconds;
    enum ending ending;
    const char *type, *message;
    const char *details; /* Printable lines. */
};

static const char *escaped(const char *printable) {
    return rb_intern_taking(g_markup_escape_text(printable, -1));
}

static const char *attribute(const char *text) {
    return escaped(rb_printable(text));
}

static const char *error_lines(const struct rb_result_record *result) {
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(struct rb_block));
    rb_describe_errors(blocks, result);
    const char *lines = NULL;
    for (guint i = 0; i < blocks->len; i++)
        lines = rb_joined(lines, "\n", g_array_index(blocks, struct rb_block, i).text);
    return lines;
}

static struct test accepted_by(struct test test, const char *entry) {
    test.ending = SKIPPED;
    test.message = rb_joined(rb_joined("accepted by", " ", entry), "; ", test.message);
    return test;
}

static struct test result_test(const rb_overview *overview, const struct rb_result_record *result) {
    static const enum ending endings[] = {[RB_FAIL] = FAILURE,
                                          [RB_CRASH] = ERROR,
                                          [RB_TIMEOUT] = ERROR,
                                          [RB_UNSUPPORTED] = SKIPPED,
                                          [RB_SKIPPED] = SKIPPED};
    struct test test = {
        .suite = rb_joined(result->impl, " on ", rb_overview_machine(overview, result->run)),
        .name = rb_intern_printf("%s threads=%u", rb_result_title(result), result->threads),
        .seconds = result->time.median_s,
        .ending = endings[result->status],
        .type = rb_outcome_name(result->status),
        .message = result->reason,
        .details = rb_outcome_is_wrong(result->status) ? error_lines(result) : NULL,
    };
    for (size_t i = 0; i < rb_length(result->warnings); i++)
        test.details =
            rb_joined(test.details, "\n",
                      rb_joined("warning", ": ",
                                rb_printable(g_array_index(result->warnings, const char *, i))));
    return rb_result_is_accepted(result) ? accepted_by(test, result->accepted) : test;
}

static enum ending ending_of(enum rb_verdict verdict) {
    if (rb_verdict_is_red(verdict))
        return FAILURE;
    return verdict >= RB_VERDICT_SAME && verdict <= RB_VERDICT_FIXED ? PASSED : SKIPPED;
}

static struct test comparison_test(const rb_overview *overview,
                                   const struct rb_comparison_record *comparison) {
    struct test test = {
        .suite = rb_joined(rb_pair_title(comparison), " on ",
                           rb_overview_machine(overview, comparison->run)),
        .name =
            rb_intern_printf("%s threads=%u", rb_comparison_title(comparison), comparison->threads),
        .seconds = comparison->candidate.median_s,
        .ending = ending_of(comparison->verdict),
        .type = rb_verdict_name(comparison->verdict),
        .message = comparison->reason,
    };
    if (comparison->ratio.value > 0)
        test.details = rb_intern_printf("candidate time / baseline time: %s",
                                        rb_ratio_text(comparison->ratio));
    return rb_comparison_is_accepted(comparison) ? accepted_by(test, comparison->accepted) : test;
}

static GArray *collect_tests(const rb_overview *overview) {
    GArray *tests = g_array_new(FALSE, FALSE, sizeof(struct test));
    /* A reader of JUnit knows only its tests, so having no verdict must show as one. */
    if (overview->gaps->len > 0 || overview->summary.exit == RB_EXIT_NO_VERDICT) {
        struct test test = {"rnnbench", "verdict", 0, ERROR, "no_verdict", rb_headline(overview),
                            NULL};
        for (guint i = 0; i < overview->gaps->len; i++)
            test.details = rb_joined(test.details, "\n", rb_printable(overview->gaps->pdata[i]));
        g_array_append_val(tests, test);
    }
    for (guint i = 0; i < overview->comparisons->len; i++) {
        const struct test test = comparison_test(overview, overview->comparisons->pdata[i]);
        g_array_append_val(tests, test);
    }
    for (guint i = 0; i < overview->results->len; i++) {
        const struct test test = result_test(overview, overview->results->pdata[i]);
        g_array_append_val(tests, test);
    }
    return tests;
}

/* Without a name it is the root, for which Jenkins's schema has no `skipped`. */
static void open_with_counts(GString *out, const char *name, const GPtrArray *tests) {
    size_t counts[ENDINGS] = {0};
    for (guint i = 0; i < tests->len; i++)
        counts[((const struct test *)tests->pdata[i])->ending]++;
    g_string_append_printf(out, "<%s name=\"%s\" tests=\"%u\" failures=\"%zu\" errors=\"%zu\"",
                           name != NULL ? "testsuite" : "testsuites",
                           name != NULL ? attribute(name) : "rnnbench", tests->len, counts[FAILURE],
                           counts[ERROR]);
    if (name != NULL)
        g_string_append_printf(out, " skipped=\"%zu\"", counts[SKIPPED]);
    g_string_append(out, ">\n");
}

static void append_test(GString *out, const struct test *test) {
    static const char *const tags[] = {"system-out", "failure", "error", "skipped"};
    g_string_append_printf(out, "  <testcase classname=\"%s\" name=\"%s\" time=\"%.6f\">",
                           attribute(test->suite), attribute(test->name),
                           isfinite(test->seconds) ? test->seconds : 0);
    if (test->ending != PASSED || test->details != NULL) {
        g_string_append_printf(out, "<%s", tags[test->ending]);
        if (test->ending == FAILURE || test->ending == ERROR)
            g_string_append_printf(out, " type=\"%s\"", test->type);
        if (test->ending != PASSED)
            g_string_append_printf(out, " message=\"%s\"",
                                   attribute(rb_joined(test->ending == SKIPPED ? test->type : NULL,
                                                       ": ", test->message)));
        g_string_append_printf(out, ">%s</%s>", escaped(test->details != NULL ? test->details : ""),
                               tags[test->ending]);
    }
    g_string_append(out, "</testcase>\n");
}

static const void *suite_of(const void *test) {
    return rb_intern(((const struct test *)test)->suite);
}

void rb_render_junit(GString *out, const rb_overview *overview) {
    g_autoptr(GArray) tests = collect_tests(overview);
    g_autoptr(GPtrArray) all = rb_pointers_to(tests);
    g_autoptr(GPtrArray) suites = rb_group_by(all, suite_of);
    g_string_append(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    open_with_counts(out, NULL, all);
    for (guint i = 0; i < suites->len; i++) {
        const GPtrArray *suite = suites->pdata[i];
        open_with_counts(out, suite_of(suite->pdata[0]), suite);
        if (overview->caveats != NULL)
            g_string_append_printf(
                out, "  <properties><property name=\"rests_on\" value=\"%s\"/></properties>\n",
                escaped(overview->caveats));
        for (guint j = 0; j < suite->len; j++)
            append_test(out, suite->pdata[j]);
        g_string_append(out, "</testsuite>\n");
    }
    g_string_append(out, "</testsuites>\n");
}
