/* What a bisection found, and where a history changes. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "verdict/bisection.h"
#include "verdict/change_points.h"
#include "verdict/verdict.h"
#include "wording/names.h"

enum { MOST_CASES_NAMED = 3, MOST_CHANGES_NAMED = 12, LONGEST_BAR = 20 };

static void say(GArray *section, enum rb_block_kind kind, const char *text) {
    rb_add_block(section, kind, RB_TONE_PLAIN, text);
}

static const char *case_name(const struct rb_comparison_record *comparison) {
    const char *name =
        comparison->name != NULL ? comparison->name : rb_comparison_title(comparison);
    return rb_joined(name, " on ",
                     comparison->threads > 1 ? rb_counted(comparison->threads, "thread") : NULL);
}

static const char *symptom_words(const struct rb_commit_record *commit) {
    g_autoptr(GPtrArray) worse = rb_worse_cases(commit->against_anchor);
    if (worse->len == 0)
        return "worse";
    const enum rb_verdict verdict = ((const struct rb_comparison_record *)worse->pdata[0])->verdict;
    if (verdict == RB_VERDICT_MISSING)
        return "missing a case";
    return verdict == RB_VERDICT_MORE_MEMORY ? "larger" : rb_verdict_words(verdict);
}

static const char *bisection_headline(const rb_timeline *timeline) {
    const struct rb_culprit finding = rb_culprit_of(timeline);
    if (finding.kind == RB_FOUND_NO_LOSS)
        return rb_intern_printf("NOT FOUND: %s is not shown to be worse than %s",
                                rb_revision_name(&finding.bad->revision),
                                rb_revision_name(&timeline->anchor));
    if (finding.kind == RB_FOUND_NOTHING_YET)
        return rb_intern_printf("UNFINISHED: %s is worse than %s; --resume goes on with the search",
                                rb_revision_name(&finding.bad->revision),
                                rb_revision_name(&timeline->anchor));
    const char *title = rb_revision_title(&finding.culprit->revision);
    const char *symptom = symptom_words(finding.culprit);
    if (finding.kind == RB_FOUND_UNCONFIRMED)
        return rb_intern_printf("UNCONFIRMED: %s was %s, but not against its parent", title,
                                symptom);
    if (finding.kind == RB_FOUND_CULPRIT)
        return rb_intern_printf("FOUND: %s is the first commit that is %s", title, symptom);
    return rb_intern_printf("SPREAD over several commits: %s is the first that is %s", title,
                            symptom);
}

const char *rb_timeline_headline(const rb_timeline *timeline) {
    if (timeline->is_bisection)
        return bisection_headline(timeline);
    g_autoptr(GArray) changes = rb_change_points(timeline);
    g_autoptr(GPtrArray) commits = rb_changes_by_commit(changes);
    size_t skipped = 0;
    for (size_t i = 0; i < timeline->commits->len; i++)
        skipped += rb_commit_at(timeline, i)->mark == RB_MARK_SKIPPED;
    return rb_intern_printf(
        "HISTORY: %s in %s since %s%s", rb_counted(commits->len, "change point"),
        rb_counted(timeline->commits->len, "commit"), rb_revision_name(&timeline->anchor),
        skipped > 0 ? rb_intern_printf(", %zu skipped", skipped) : "");
}

/* Names the cases that got worse. If none did, it names the one with the worst verdict, which shows
 * how little changed, or that both sides are wrong. */
static void describe_gate(GArray *section, const char *subject, const GArray *comparisons) {
    if (rb_length(comparisons) == 0)
        return;
    g_autoptr(GPtrArray) cases = rb_worse_cases(comparisons);
    if (cases->len == 0) {
        for (size_t i = 0; i < comparisons->len; i++)
            g_ptr_array_add(cases, (void *)rb_comparison_at(comparisons, i));
        rb_sort_worst_first(cases);
        g_ptr_array_set_size(cases, 1);
    }
    for (guint i = 0; i < MIN(cases->len, MOST_CASES_NAMED); i++) {
        const struct rb_comparison_record *c = cases->pdata[i];
        const char *figure = c->ratio.value > 0 && !rb_verdict_is_red(c->verdict)
                                 ? rb_joined("time", " ", rb_format_change(c->ratio.value).text)
                                 : c->reason;
        say(section, RB_BLOCK_ITEM,
            rb_intern_printf("%s against %.9s, %s: %s", subject, c->baseline.impl, case_name(c),
                             rb_joined(rb_verdict_words(c->verdict), ", ", figure)));
    }
}

static void describe_bisection(GArray *section, const rb_timeline *timeline) {
    const struct rb_culprit finding = rb_culprit_of(timeline);
    if (finding.culprit == NULL) {
        describe_gate(section, rb_revision_name(&finding.bad->revision),
                      finding.bad->against_anchor);
        return;
    }
    describe_gate(section, "it", finding.culprit->against_earlier);
    if (finding.kind == RB_FOUND_FIRST_OF_SEVERAL)
        describe_gate(section, rb_revision_name(&finding.bad->revision),
                      finding.bad->against_earlier);
    if (finding.kind == RB_FOUND_GRADUAL_LOSS)
        say(section, RB_BLOCK_LINE,
            "Its own step is under the threshold: earlier commits share the loss.");
    if (finding.kind == RB_FOUND_FIRST_OF_SEVERAL)
        say(section, RB_BLOCK_LINE, "Later commits lose more.");
    if (finding.kind == RB_FOUND_GRADUAL_LOSS || finding.kind == RB_FOUND_FIRST_OF_SEVERAL)
        say(section, RB_BLOCK_LINE,
            rb_intern_printf("'rnnbench history %s..%s' shows each step.",
                             rb_revision_name(&timeline->anchor),
                             rb_revision_name(&finding.bad->revision)));
    for (size_t i = 0; i < timeline->commits->len; i++)
        if (rb_commit_at(timeline, i)->mark == RB_MARK_SUSPECT)
            rb_add_block(section, RB_BLOCK_LINE, RB_TONE_UNSURE,
                         rb_intern_printf("%s could not be measured, and may be the cause instead.",
                                          rb_revision_title(&rb_commit_at(timeline, i)->revision)));
    if (finding.culprit->reason != NULL)
        say(section, RB_BLOCK_LINE, finding.culprit->reason);
}

static void describe_change_point(GArray *section, const GPtrArray *changes) {
    const struct rb_change *first = changes->pdata[0];
    const char *others =
        changes->len > 1 ? rb_intern_printf(", and %s", rb_counted(changes->len - 1, "more change"))
                         : "";
    const char *hedge = first->suspects > 1
                            ? rb_intern_printf(" (or in the %s before it)",
                                               rb_counted(first->suspects - 1, "unmeasured commit"))
                            : "";
    rb_add_block(section, RB_BLOCK_ITEM, first->worse ? RB_TONE_UNSURE : RB_TONE_GOOD,
                 rb_intern_printf("%s%s: %s on %s%s", rb_revision_title(&first->commit->revision),
                                  hedge, rb_joined(first->word, ", ", first->size),
                                  case_name(first->comparison), others));
}

static void describe_later_cases(GArray *section, const rb_timeline *timeline) {
    const GArray *latest = rb_commit_at(timeline, timeline->commits->len - 1)->against_anchor;
    size_t count = 0;
    for (size_t i = 0; i < rb_length(latest); i++)
        count += rb_comparison_at(latest, i)->baseline.impl != timeline->anchor.commit;
    if (count > 0)
        say(section, RB_BLOCK_LINE,
            rb_intern_printf(
                "For %s that %s did not pass, the baseline is the first commit that did.",
                rb_counted(count, "case"), rb_revision_name(&timeline->anchor)));
}

void rb_describe_timeline(GArray *section, const rb_timeline *timeline) {
    if (timeline->is_bisection) {
        describe_bisection(section, timeline);
        return;
    }
    g_autoptr(GArray) changes = rb_change_points(timeline);
    g_autoptr(GPtrArray) commits = rb_changes_by_commit(changes);
    const guint first = commits->len - MIN(commits->len, MOST_CHANGES_NAMED);
    if (first > 0)
        say(section, RB_BLOCK_LINE, rb_intern_printf("The last %d of them:", MOST_CHANGES_NAMED));
    for (guint i = first; i < commits->len; i++)
        describe_change_point(section, commits->pdata[i]);
    describe_later_cases(section, timeline);
}

/* One mark for each per cent. */
static const char *bar_for(double ratio) {
    const double marks = ratio > 0 ? fmin(fabs(100 * (ratio - 1)), LONGEST_BAR) : 0;
    return rb_intern_taking(g_strnfill((size_t)marks, ratio > 1 ? '+' : '-'));
}

void rb_describe_commits(GArray *section, const rb_timeline *timeline, size_t most_rows) {
    g_autoptr(GArray) changes = rb_change_points(timeline);
    g_autoptr(GHashTable) words = rb_change_words(changes);
    GArray *rows = rb_rows_new((struct rb_row){.cells = {"commit", ">time", "", "note"}});
    const size_t count = timeline->commits->len, first = count - MIN(count, most_rows);
    for (size_t i = first; i < count; i++) {
        const struct rb_commit_record *commit = rb_commit_at(timeline, i);
        const char *changed = timeline->is_bisection ? NULL : g_hash_table_lookup(words, commit);
        const struct rb_row row = {
            changed != NULL || commit->mark == RB_MARK_CULPRIT ? RB_TONE_UNSURE : RB_TONE_PLAIN,
            {rb_revision_title(&commit->revision), rb_change_against_anchor(commit),
             bar_for(rb_time_against_anchor(commit).value),
             changed != NULL ? rb_joined("change point", ": ", changed) : rb_commit_note(commit)}};
        g_array_append_val(rows, row);
    }
    say(section, RB_BLOCK_HEADING,
        rb_intern_printf("%s against %s",
                         first > 0 ? rb_intern_printf("The last %zu commits", most_rows)
                                   : "Commits",
                         rb_revision_title(&timeline->anchor)));
    rb_add_table(section, rows);
}
