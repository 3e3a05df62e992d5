/* The verdict, and the lines right under it. */
#include <string.h>

#include "base/groups.h"
#include "base/text.h"
#include "report/phrases.h"
#include "report/sections.h"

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
                           unless_zero(summary->verdicts[verdict],
                                       rb_joined(verdict == RB_VERDICT_MORE_MEMORY ? "with" : NULL,
                                                 " ", rb_verdict_words(verdict))));
    return rb_joined(counts, ", ", unless_zero(summary->accepted_comparisons, "accepted"));
}

/* A gate's other paths are part of its corners. */
static const char *corners_subject(const rb_overview *overview) {
    for (guint i = 0; i < overview->with_corners->len; i++) {
        const struct rb_result_record *result = overview->with_corners->pdata[i];
        if (result->corner && !rb_run_compares(result->run) && strchr(result->impl, '@') != NULL)
            return "On the other paths";
    }
    return "The candidate on the corners";
}

static void describe_corners(GArray *section, const rb_overview *overview) {
    const struct rb_summary *summary = &overview->summary;
    const size_t *corners = summary->corners;
    const size_t wrong = corners[RB_FAIL] + corners[RB_CRASH] + corners[RB_TIMEOUT];
    const char *const parts[] = {
        unless_zero(corners[RB_PASS], "passed"),
        unless_zero(wrong,
                    rb_joined("failed", "",
                              in_brackets(unless_zero(summary->accepted_corners, "accepted")))),
        unless_zero(corners[RB_UNSUPPORTED], "unsupported"),
        unless_zero(corners[RB_SKIPPED], "skipped"),
    };
    const char *counts = "";
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        counts = rb_joined(counts, ", ", parts[i]);
    if (*counts != '\0')
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_PLAIN,
                     rb_intern_printf("%s: %s.", corners_subject(overview), counts));
}

/* More memory alone does not make a faster kernel a regression, except to a gate. */
static const char *regression_words(const rb_overview *overview) {
    const struct rb_summary *summary = &overview->summary;
    const size_t *verdicts = summary->verdicts;
    const bool is_faster = summary->geomean.value > 0 && summary->geomean.high < 1;
    const char *speed = rb_times_text(1 / summary->geomean.value);
    if (verdicts[RB_VERDICT_MISSING] + verdicts[RB_VERDICT_SLOWER] > 0)
        return is_faster ? rb_intern_printf("REGRESSION, though %s as fast overall", speed)
                         : "REGRESSION";
    if (g_strcmp0(rb_run_of(overview->comparisons->pdata[0])->verb, "compare") == 0)
        return is_faster ? rb_intern_printf("FASTER (%s), with more memory", speed) : "MORE MEMORY";
    return is_faster ? rb_intern_printf("REGRESSION in memory, though %s as fast", speed)
                     : "REGRESSION in memory";
}

const char *rb_headline(const rb_overview *overview) {
    const GPtrArray *timelines = overview->timelines;
    if (timelines->len > 0 && timelines->len == overview->records)
        return rb_timeline_headline(timelines->pdata[timelines->len - 1]);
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
        return rb_intern_printf("%s: %s", regression_words(overview), counts);
    default:
        if (overview->gaps->len > 0)
            return rb_intern_printf("INCOMPLETE: %s", counts);
        if (summary->verdicts[RB_VERDICT_INCONCLUSIVE] > 0)
            return rb_intern_printf("INCONCLUSIVE: %s", counts);
        if (summary->unmet > 0)
            return rb_intern_printf("NO VERDICT, by --strict: %s", counts);
        if (summary->barely_tested != NULL && summary->idle_impls == NULL)
            return rb_intern_printf("NO VERDICT, %s ran too little of the %s: %s",
                                    rb_printable(summary->barely_tested),
                                    compared ? "corners" : "battery", counts);
        if (summary->idle_impls != NULL &&
            summary->outcomes[RB_PASS] + summary->accepted_results > 0)
            return rb_intern_printf("NO VERDICT, %s ran no case: %s",
                                    rb_printable(summary->idle_impls), counts);
        return rb_intern_printf("NO VERDICT, nothing %s: %s", compared ? "was compared" : "ran",
                                counts);
    }
}

const char *rb_caveat_line(const rb_overview *overview) {
    return overview->caveats != NULL ? rb_intern_printf("Rests on: %s", overview->caveats) : NULL;
}

static void describe_filter(GArray *section, const rb_overview *overview) {
    const size_t red = overview->filtered_red;
    rb_add_block(section, RB_BLOCK_LINE, red > 0 ? RB_TONE_UNSURE : RB_TONE_PLAIN,
                 rb_intern_printf("Only %s: %s left out%s.", overview->filter,
                                  rb_counted(overview->filtered, "record"),
                                  in_brackets(unless_zero(red, "of them red"))));
}

/* The first block is the verdict itself. */
void rb_describe_verdict(GArray *section, const rb_overview *overview) {
    const enum rb_exit exit = overview->summary.exit;
    const enum rb_tone tone = exit == RB_EXIT_OK           ? RB_TONE_GOOD
                              : exit == RB_EXIT_NO_VERDICT ? RB_TONE_UNSURE
                                                           : RB_TONE_BAD;
    const bool is_verdict = overview->timelines->len == 0 || exit != RB_EXIT_OK;
    rb_add_block(section, RB_BLOCK_LINE, is_verdict ? tone : RB_TONE_PLAIN, rb_headline(overview));
    if (overview->caveats != NULL) {
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_UNSURE, rb_caveat_line(overview));
        g_array_index(section, struct rb_block, 1).is_caveats = true;
    }

    if (overview->filtered > 0)
        describe_filter(section, overview);
    describe_corners(section, overview);
    for (guint i = 0; i < overview->gaps->len; i++)
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_UNSURE,
                     rb_joined("Warning", ": ", overview->gaps->pdata[i]));
    if (overview->superseded > 0) {
        const size_t failures = overview->superseded_failures;
        rb_add_block(section, RB_BLOCK_LINE, failures > 0 ? RB_TONE_UNSURE : RB_TONE_PLAIN,
                     rb_intern_printf(
                         "Later runs of the same cases replace %s%s.",
                         rb_counted(overview->superseded, "earlier record"),
                         failures > 0
                             ? rb_intern_printf(", %s among them", rb_counted(failures, "failure"))
                             : ""));
    }
}
