#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "report/sections.h"
#include "report/wording.h"

static const char *unless_zero(size_t count, const char *what) {
    return count > 0 ? rb_intern_printf("%zu %s", count, what) : NULL;
}

static const char *in_brackets(const char *text) {
    return text != NULL && *text != '\0' ? rb_intern_printf(" (%s)", text) : "";
}

static const char *outcome_counts(const struct rb_summary *summary) {
    const size_t *outcomes = summary->outcomes;
    const char *kinds = rb_joined(unless_zero(outcomes[RB_CRASH], "crashed"), ", ",
                                  unless_zero(outcomes[RB_TIMEOUT], "timed out"));
    return rb_joined(
        rb_intern_printf("%zu passed, %zu failed%s, %zu unsupported, %zu skipped%s",
                         outcomes[RB_PASS], rb_count_wrong(summary), in_brackets(kinds),
                         outcomes[RB_UNSUPPORTED], outcomes[RB_SKIPPED],
                         in_brackets(unless_zero(summary->vacuous, "ill-conditioned or vacuous"))),
        ", ", unless_zero(summary->accepted_results, "accepted"));
}

static const char *verdict_counts(const struct rb_summary *summary) {
    const char *counts = "";
    for (enum rb_verdict verdict = RB_VERDICT_WRONG; verdict <= RB_VERDICT_NOT_COMPARED; verdict++)
        counts = rb_joined(counts, ", ",
                           unless_zero(summary->verdicts[verdict], rb_verdict_words(verdict)));
    return rb_joined(counts, ", ", unless_zero(summary->accepted_comparisons, "accepted"));
}

static void describe_corners(GArray *section, const size_t *corners) {
    const char *counts = rb_joined(rb_joined(unless_zero(corners[RB_PASS], "passed"), ", ",
                                             unless_zero(corners[RB_UNSUPPORTED], "unsupported")),
                                   ", ", unless_zero(corners[RB_SKIPPED], "skipped"));
    if (*counts != '\0')
        rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN, rb_joined("corners", ": ", counts));
}

const char *rb_headline(const rb_overview *overview) {
    const struct rb_summary *summary = &overview->summary;
    const bool compared = overview->comparisons->len > 0;
    const char *counts = compared ? verdict_counts(summary) : outcome_counts(summary);
    switch (summary->exit) {
    case RB_EXIT_OK:
        return rb_intern_printf("PASS: %s", counts);
    case RB_EXIT_WRONG:
        if (compared && summary->verdicts[RB_VERDICT_WRONG] == 0)
            return rb_intern_printf("FAIL: %s failed; %s",
                                    rb_counted(rb_count_wrong(summary), "result"), counts);
        return rb_intern_printf("FAIL: %s", counts);
    case RB_EXIT_REGRESSION:
        return rb_intern_printf("REGRESSION: %s", counts);
    default:
        if (overview->gaps->len > 0)
            return rb_intern_printf("INCOMPLETE: %s", counts);
        if (summary->verdicts[RB_VERDICT_INCONCLUSIVE] > 0)
            return rb_intern_printf("INCONCLUSIVE: %s", counts);
        if (summary->idle_impls != NULL &&
            summary->outcomes[RB_PASS] + summary->accepted_results > 0)
            return rb_intern_printf("NO VERDICT, %s ran no case: %s",
                                    rb_printable(summary->idle_impls), counts);
        return rb_intern_printf("NO VERDICT, nothing %s: %s", compared ? "was compared" : "ran",
                                counts);
    }
}

static void describe_impl(GArray *section, const GPtrArray *results) {
    const struct rb_summary summary = rb_summarize_some(results, NULL);
    rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN,
                 rb_joined(rb_result_impl(results->pdata[0]), ": ", outcome_counts(&summary)));
}

static const void *threshold_text(const void *comparison) {
    return rb_intern_printf("%g%%",
                            100 * ((const struct rb_comparison_record *)comparison)->threshold);
}

static void describe_mean(GArray *section, const rb_overview *overview,
                          const GPtrArray *comparisons) {
    const struct rb_comparison_record *first = comparisons->pdata[0];
    const struct rb_ratio geomean = rb_summarize_some(NULL, comparisons).geomean;
    const char *sides = rb_joined(first->candidate.impl, " / ", first->baseline.impl);
    if (geomean.value > 0)
        rb_add_block(
            section, RB_BLOCK_LINE, RB_TONE_PLAIN,
            rb_intern_printf("Geometric mean of the time ratios, %s: %s, or %s. Threshold: %s.",
                             rb_joined(sides, " on ", rb_overview_machine(overview, first->run)),
                             rb_ratio_text(geomean), rb_format_change(geomean.value).text,
                             rb_list_distinct(comparisons, threshold_text)));
}

/* The first block is the verdict itself. */
void rb_describe_verdict(GArray *section, const rb_overview *overview) {
    const enum rb_exit exit = overview->summary.exit;
    const enum rb_tone tone = exit == RB_EXIT_OK           ? RB_TONE_GOOD
                              : exit == RB_EXIT_NO_VERDICT ? RB_TONE_DOUBT
                                                           : RB_TONE_BAD;
    rb_add_block(section, RB_BLOCK_LINE, tone, rb_headline(overview));

    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++)
        describe_mean(section, overview, pairs->pdata[i]);
    g_autoptr(GPtrArray) impls = rb_group_by(overview->results, rb_result_impl);
    if (impls->len > 1 || overview->comparisons->len > 0) {
        for (guint i = 0; i < impls->len; i++)
            describe_impl(section, impls->pdata[i]);
    }
    describe_corners(section, overview->summary.corners);
    for (guint i = 0; i < overview->gaps->len; i++)
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_DOUBT,
                     rb_joined("Warning", ": ", overview->gaps->pdata[i]));
    if (overview->superseded > 0) {
        const size_t failures = overview->superseded_failures;
        rb_add_block(section, RB_BLOCK_LINE, failures > 0 ? RB_TONE_DOUBT : RB_TONE_PLAIN,
                     rb_intern_printf(
                         "Later runs of the same cases replace %s%s.",
                         rb_counted(overview->superseded, "earlier record"),
                         failures > 0
                             ? rb_intern_printf(", %s among them", rb_counted(failures, "failure"))
                             : ""));
    }
}
