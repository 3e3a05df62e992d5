/* What was not run, not checked, or passed with a remark. */
#include "report/groups.h"
#include "report/sections.h"
#include "report/text.h"

/* Up to this many, each result that did not run gets its own line. */
enum { FEW = 6 };

struct remark {
    const struct rb_result_record *result;
    const char *what, *why;
};

static void add_remark(GPtrArray *remarks, struct remark remark) {
    g_ptr_array_add(remarks, g_memdup2(&remark, sizeof remark));
}

/* Remarks that differ only in their figures are one. */
static const void *remark_kind(const void *item) {
    const struct remark *remark = item;
    g_autoptr(GString) kind = g_string_new(remark->what);
    for (const char *c = remark->why; c != NULL && *c != '\0'; c++) {
        if (!g_ascii_isdigit(*c) && *c != '.')
            g_string_append_c(kind, *c);
    }
    return g_intern_string(kind->str);
}

static const void *remark_itself(const void *remark) {
    return remark;
}

static const void *remark_case(const void *remark) {
    return rb_result_case(((const struct remark *)remark)->result);
}

static const void *remark_impl(const void *remark) {
    return rb_result_impl(((const struct remark *)remark)->result);
}

static const void *remark_why(const void *remark) {
    return g_intern_string(((const struct remark *)remark)->why);
}

static const char *describe_group(const GPtrArray *remarks) {
    const struct remark *first = remarks->pdata[0];
    const size_t cases = rb_count_distinct(remarks, remark_case);
    const char *title = RB_TITLE_OF(first->result);
    const char *why = rb_count_distinct(remarks, remark_why) > 1
                          ? rb_joined("for example", " ", first->why)
                          : first->why;
    return rb_text("%s [%s on %s]", rb_joined(first->what, ": ", why),
                   rb_list_distinct(remarks, remark_impl),
                   cases > 1 ? rb_text("%zu cases, such as %s", cases, title) : title);
}

static void describe_remarks(GArray *section, const char *heading, const GPtrArray *remarks,
                             rb_group_key *key, size_t most) {
    g_autoptr(GPtrArray) groups = rb_group_by(remarks, key);
    if (groups->len > 0)
        rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, heading);
    for (guint i = 0; i < MIN(groups->len, most); i++)
        rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN, describe_group(groups->pdata[i]));
    if (groups->len > most)
        rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN,
                     rb_text("and %zu more, which --format html lists", groups->len - most));
}

static const void *check_remark(const void *item) {
    const struct rb_check_record *check = item;
    if (check->verdict == RB_CHECK_LEFT_OUT || check->verdict == RB_CHECK_VACUOUS ||
        (check->verdict == RB_CHECK_PASS && check->note != NULL))
        return rb_joined(rb_check_verdict_name(check->verdict), " ", check->note);
    return NULL;
}

static const void *check_name(const void *check) {
    return ((const struct rb_check_record *)check)->name;
}

/* The checks of a result that share a verdict and a note make one remark. */
static void remark_on_checks(GPtrArray *remarks, const struct rb_result_record *result) {
    static const char *const words[] = {[RB_CHECK_PASS] = "passed",
                                        [RB_CHECK_VACUOUS] = "vacuous",
                                        [RB_CHECK_LEFT_OUT] = "left out"};
    g_autoptr(GPtrArray) checks = rb_pointers_to(result->checks);
    g_autoptr(GPtrArray) groups = rb_group_by(checks, check_remark);
    for (guint i = 0; i < groups->len; i++) {
        const struct rb_check_record *first = rb_first_of(groups, i);
        const char *what =
            rb_joined(rb_list_distinct(groups->pdata[i], check_name), " ", words[first->verdict]);
        add_remark(remarks, (struct remark){result, what, first->note});
    }
}

void rb_describe_coverage(GArray *section, const rb_view *view, size_t most_in_full) {
    g_autoptr(GPtrArray) not_run = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) on_checks = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < view->results->len; i++) {
        const struct rb_result_record *result = view->results->pdata[i];
        if (result->status == RB_PASS)
            remark_on_checks(on_checks, result);
        else if (!rb_outcome_is_wrong(result->status))
            add_remark(not_run,
                       (struct remark){result, rb_outcome_name(result->status), result->reason});
    }
    describe_remarks(section, "Not run", not_run, not_run->len > FEW ? remark_kind : remark_itself,
                     most_in_full);
    describe_remarks(section, "Notes on checks", on_checks, remark_kind, most_in_full);
}
