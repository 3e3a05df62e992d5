/* What was not run, not checked, accepted, or passed with a remark. */
#include "base/groups.h"
#include "base/text.h"
#include "report/phrases.h"
#include "report/sections.h"

/* Up to this many, each result that did not run gets its own line. */
enum { FEW = 6 };

struct remark {
    const struct rb_result_record *result;
    const char *what, *why;
    const char *check; /* NULL if it is about the whole result. */
};

static void add_remark(GArray *remarks, struct remark remark) {
    g_array_append_val(remarks, remark);
}

/* Remarks that differ only in their figures are of one kind. */
static const void *remark_kind(const void *item) {
    const struct remark *remark = item;
    return rb_joined(remark->what, " ", rb_without_figures(remark->why));
}

static const void *remark_case(const void *remark) {
    return rb_work_key(rb_result_identity(((const struct remark *)remark)->result));
}

static const void *remark_impl(const void *remark) {
    return rb_result_impl(((const struct remark *)remark)->result);
}

static const void *remark_why(const void *remark) {
    return rb_intern(((const struct remark *)remark)->why);
}

static const void *remark_check(const void *remark) {
    return rb_intern(((const struct remark *)remark)->check);
}

static const void *check_of_group(const void *remarks) {
    return remark_check(((const GPtrArray *)remarks)->pdata[0]);
}

static const void *cases_of_group(const void *remarks) {
    return rb_counted(rb_count_distinct(remarks, remark_case), "case");
}

/* "shapes, leaks on 9 cases; repeat on 2 cases" */
static const char *checks_with_counts(const GPtrArray *remarks) {
    g_autoptr(GPtrArray) by_check = rb_group_by(remarks, remark_check);
    g_autoptr(GPtrArray) by_count = rb_group_by(by_check, cases_of_group);
    const char *text = NULL;
    for (guint i = 0; i < by_count->len; i++)
        text = rb_joined(text, "; ",
                         rb_joined(rb_list_distinct(by_count->pdata[i], check_of_group), " on ",
                                   cases_of_group(rb_first_of(by_count, i))));
    return text;
}

static void describe_group(GArray *section, const GPtrArray *remarks) {
    const struct remark *first = remarks->pdata[0];
    const size_t cases = rb_count_distinct(remarks, remark_case);
    const char *title = rb_result_title(first->result);
    const char *why = rb_count_distinct(remarks, remark_why) > 1
                          ? rb_joined("for example", " ", first->why)
                          : first->why;
    rb_add_block(section, RB_BLOCK_LINE, RB_TONE_PLAIN, rb_joined(first->what, ": ", why));
    if (first->check != NULL)
        rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN,
                     rb_joined("checks", ": ", checks_with_counts(remarks)));
    rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN,
                 rb_intern_printf(
                     "for %s on %s", rb_list_distinct(remarks, remark_impl),
                     cases > 1 ? rb_intern_printf("%zu cases, such as %s", cases, title) : title));
}

static void describe_groups(GArray *section, const char *heading, GArray *remarks, size_t most) {
    if (remarks->len > 0)
        rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, heading);
    g_autoptr(GPtrArray) all = rb_pointers_to(remarks);
    g_autoptr(GPtrArray) groups = rb_group_by(all, remark_kind);
    for (guint i = 0; i < MIN(groups->len, most); i++)
        describe_group(section, groups->pdata[i]);
    if (groups->len > most)
        rb_add_block(
            section, RB_BLOCK_LINE, RB_TONE_PLAIN,
            rb_intern_printf("and %zu more, which --format html lists", groups->len - most));
}

static void describe_each(GArray *section, const char *heading, const GArray *remarks) {
    rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, heading);
    GArray *rows = rb_rows_new((struct rb_row){.cells = {"case", "impl", "status", "reason"}});
    for (guint i = 0; i < remarks->len; i++) {
        const struct remark *remark = &g_array_index(remarks, struct remark, i);
        const struct rb_row row = {.cells = {rb_result_title(remark->result), remark->result->impl,
                                             remark->what, remark->why}};
        g_array_append_val(rows, row);
    }
    rb_add_table(section, rows);
}

static void remark_on_checks(GArray *remarks, const struct rb_result_record *result) {
    static const char *const words[RB_CHECK_NOT_APPLICABLE + 1] = {[RB_CHECK_PASS] = "passed",
                                                                   [RB_CHECK_VACUOUS] = "vacuous",
                                                                   [RB_CHECK_LEFT_OUT] =
                                                                       "left out"};
    for (size_t i = 0; i < rb_length(result->checks); i++) {
        const struct rb_check_record *check =
            &g_array_index(result->checks, struct rb_check_record, i);
        if (words[check->verdict] != NULL &&
            (check->verdict != RB_CHECK_PASS || check->note != NULL))
            add_remark(remarks,
                       (struct remark){result, words[check->verdict], check->note, check->name});
    }
}

typedef struct remarks {
    GArray *warnings, *accepted, *not_run, *on_checks; /* struct remark */
} remarks_by_kind;

static void clear_remarks(remarks_by_kind *all) {
    g_array_unref(all->warnings);
    g_array_unref(all->accepted);
    g_array_unref(all->not_run);
    g_array_unref(all->on_checks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(remarks_by_kind, clear_remarks)

static GArray *no_remarks(void) {
    return g_array_new(FALSE, FALSE, sizeof(struct remark));
}

static remarks_by_kind remarks_on(const rb_overview *overview) {
    const remarks_by_kind all = {no_remarks(), no_remarks(), no_remarks(), no_remarks()};
    for (guint i = 0; i < overview->results->len; i++) {
        const struct rb_result_record *result = overview->results->pdata[i];
        for (size_t j = 0; j < rb_length(result->warnings); j++)
            add_remark(all.warnings,
                       (struct remark){result, "warning",
                                       g_array_index(result->warnings, const char *, j), NULL});
        if (rb_result_is_accepted(result))
            add_remark(all.accepted,
                       (struct remark){result, rb_joined("accepted by", " ", result->accepted),
                                       result->reason, NULL});
        else if (result->status == RB_PASS)
            remark_on_checks(all.on_checks, result);
        else if (!rb_outcome_is_wrong(result->status))
            add_remark(all.not_run, (struct remark){result, rb_outcome_name(result->status),
                                                    result->reason, NULL});
    }
    return all;
}

void rb_describe_coverage(GArray *section, const rb_overview *overview, size_t most_in_full) {
    g_auto(remarks_by_kind) all = remarks_on(overview);
    if (all.not_run->len > FEW)
        describe_groups(section, "Not run", all.not_run, most_in_full);
    else if (all.not_run->len > 0)
        describe_each(section, "Not run", all.not_run);
    describe_groups(section, "Notes on checks", all.on_checks, most_in_full);
    describe_groups(section, "Accepted failures", all.accepted, most_in_full);
    describe_groups(section, "Warnings", all.warnings, most_in_full);
}

/* Skipped cases go before unsupported ones, of which a small plugin has many kinds. */
static int by_urgency(const void *a, const void *b) {
    const enum rb_outcome left = ((const struct remark *)a)->result->status;
    const enum rb_outcome right = ((const struct remark *)b)->result->status;
    return (left < right) - (left > right);
}

static const void *impl_without_claim(const void *remark) {
    return ((const struct remark *)remark)->result->unclaimed != NULL ? remark_impl(remark) : NULL;
}

static const void *unclaimed_feature(const void *remark) {
    return ((const struct remark *)remark)->result->unclaimed;
}

static const void *words_that_run(const void *remark) {
    return ((const struct remark *)remark)->result->runs_with;
}

/* All that one implementation does not claim becomes one remark. */
static void merge_unclaimed(GArray *not_run) {
    enum { MOST_WORDS = 3 };
    g_autoptr(GPtrArray) remarks = rb_pointers_to(not_run);
    g_autoptr(GPtrArray) impls = rb_group_by(remarks, impl_without_claim);
    for (guint i = 0; i < impls->len; i++) {
        const GPtrArray *group = impls->pdata[i];
        if (rb_count_distinct(group, remark_why) == 1)
            continue;
        const char *why =
            rb_joined("the plugin does not claim", " ", rb_list_distinct(group, unclaimed_feature));
        g_autoptr(GPtrArray) remedies = rb_distinct(group, words_that_run);
        for (guint k = 0; k < MIN(remedies->len, MOST_WORDS); k++)
            why = rb_joined(why, k == 0 ? "; some run with " : " or ",
                            words_that_run(remedies->pdata[k]));
        for (guint k = 0; k < group->len; k++)
            ((struct remark *)group->pdata[k])->why = why;
    }
}

void rb_brief_coverage(GArray *section, const rb_overview *overview, size_t most_notes) {
    g_auto(remarks_by_kind) all = remarks_on(overview);
    g_array_sort(all.not_run, by_urgency);
    merge_unclaimed(all.not_run);
    g_array_append_vals(all.accepted, all.warnings->data, all.warnings->len);
    g_array_append_vals(all.accepted, all.not_run->data, all.not_run->len);
    for (guint i = 0; i < all.on_checks->len; i++) {
        const struct remark *remark = &g_array_index(all.on_checks, struct remark, i);
        if (g_strcmp0(remark->check, "values") == 0)
            add_remark(all.accepted, *remark);
    }
    g_autoptr(GPtrArray) remarks = rb_pointers_to(all.accepted);
    g_autoptr(GPtrArray) groups = rb_group_by(remarks, remark_kind);
    const size_t shown = groups->len > most_notes ? most_notes - 1 : groups->len;
    for (size_t i = 0; i < shown; i++) {
        const GPtrArray *group = groups->pdata[i];
        const struct remark *first = group->pdata[0];
        const size_t cases = rb_count_distinct(group, remark_case);
        const char *one =
            first->result->name != NULL ? first->result->name : rb_result_title(first->result);
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_PLAIN,
                     rb_intern_printf("%s, %s on %s: %s%s", first->what,
                                      rb_list_distinct(group, remark_impl),
                                      cases > 1 ? rb_counted(cases, "case") : one,
                                      rb_count_distinct(group, remark_why) > 1 ? "e.g. " : "",
                                      first->why != NULL ? first->why : ""));
    }
    if (shown < groups->len)
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_PLAIN,
                     rb_intern_printf("and %zu more notes, in the details", groups->len - shown));
}
