/* The few sentences that a report leads with, and what is needed to read them rightly. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "overview/accuracy.h"
#include "report/phrases.h"
#include "report/sections.h"
#include "wording/names.h"

static void say(GArray *section, const char *machine, const char *sentence) {
    rb_add_block(section, RB_BLOCK_LINE, RB_TONE_PLAIN,
                 rb_intern_printf("%s.", rb_joined(machine, ": ", sentence)));
}

static const void *threshold_text(const void *comparison) {
    return rb_intern_printf("%g%%",
                            100 * ((const struct rb_comparison_record *)comparison)->threshold);
}

static void describe_times(GArray *section, const char *machine, const GPtrArray *comparisons) {
    const char *sentence = rb_comparison_sentence(comparisons);
    if (sentence == NULL)
        return;
    say(section, machine, sentence);
    const struct rb_ratio geomean = rb_summarize_some(NULL, comparisons).geomean;
    rb_add_block(section, RB_BLOCK_LINE, RB_TONE_PLAIN,
                 rb_intern_printf("Geometric mean of the time ratios: %s. Threshold: %s.",
                                  rb_ratio_text(geomean),
                                  rb_list_distinct(comparisons, threshold_text)));
}

/* Describes the errors that grew if `grew` is set, and else those that shrank. */
static void describe_error_change(GArray *section, const GPtrArray *comparisons, bool grew) {
    const struct rb_comparison_record *most = NULL;
    size_t count = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const double change = rb_error_change(comparisons->pdata[i]);
        if (isnan(change) || (change > 1) != grew)
            continue;
        count++;
        if (most == NULL || (change > rb_error_change(most)) == grew)
            most = comparisons->pdata[i];
    }
    if (most == NULL)
        return;
    rb_add_block(section, RB_BLOCK_LINE, grew ? RB_TONE_UNSURE : RB_TONE_PLAIN,
                 rb_intern_printf(
                     "%s is %s accurate%s: its RMS error against fp64 %s from %s to %s.",
                     rb_printable(most->candidate.impl), grew ? "less" : "more",
                     rb_in_cases(count, comparisons->len), count > 1 ? "goes, at most," : "goes",
                     rb_rms_error_text(most->baseline.accuracy),
                     rb_rms_error_text(most->candidate.accuracy)));
}

struct wins {
    const struct rb_result_record *impl;
    size_t count, within_noise, contested;
};

static struct wins wins_of(const struct rb_standings *standings,
                           const struct rb_result_record *impl) {
    struct wins wins = {impl};
    for (guint i = 0; i < standings->rows->len; i++) {
        const GPtrArray *row = standings->rows->pdata[i];
        const struct rb_result_record *fastest = rb_fastest_in(standings->overview, row);
        wins.contested += fastest != NULL;
        if (fastest == NULL || rb_result_impl(fastest) != rb_result_impl(impl))
            continue;
        bool close = false;
        for (guint j = 0; j < row->len; j++)
            close |= row->pdata[j] != fastest && rb_competes(standings->overview, row->pdata[j]) &&
                     rb_within_noise(row->pdata[j], fastest);
        wins.count++;
        wins.within_noise += close;
    }
    return wins;
}

static void describe_fastest(GArray *section, const struct rb_standings *standings) {
    const char *machine = rb_standings_machine(standings);
    const char *asked = standings->overview->baseline;
    if (asked != NULL && standings->baseline == NULL && standings->impls->len > 1)
        say(section, machine,
            rb_intern_printf("No speed-ups: the baseline %s has no time that counts", asked));
    struct wins best = {0};
    const char *tied = NULL;
    for (guint i = 0; i < standings->impls->len; i++) {
        const struct wins wins = wins_of(standings, standings->impls->pdata[i]);
        if (wins.count > best.count) {
            best = wins;
            tied = NULL;
        } else if (wins.count == best.count) {
            tied = rb_joined(tied, ", ", rb_printable(wins.impl->impl));
        }
    }
    if (best.count == 0)
        return;
    if (tied != NULL) {
        say(section, machine,
            rb_intern_printf("%s and %s are each fastest%s", rb_printable(best.impl->impl), tied,
                             rb_in_cases(best.count, best.contested)));
        return;
    }
    const char *sentence = rb_intern_printf("%s is fastest%s", rb_printable(best.impl->impl),
                                            rb_in_cases(best.count, best.contested));
    if (best.within_noise > 0 && best.count > 1)
        sentence = rb_intern_printf("%s (in %zu within noise)", sentence, best.within_noise);
    else if (best.within_noise > 0)
        sentence = rb_joined(sentence, " ", "(within noise)");
    const struct rb_mean_speedup mean = rb_mean_speedup(standings, best.impl);
    if (best.impl != standings->baseline && mean.cases > 0)
        sentence = rb_intern_printf(
            "%s; its speed is %s that of %s%s", sentence, rb_times_text(mean.value),
            rb_printable(standings->baseline->impl), mean.cases > 1 ? ", as a geometric mean" : "");
    say(section, machine, sentence);
}

static void describe_revisions(GArray *section, const struct rb_comparison_record *comparison) {
    const struct rb_revision a = rb_revision_of(comparison->run, comparison->baseline.impl);
    const struct rb_revision b = rb_revision_of(comparison->run, comparison->candidate.impl);
    if (a.commit != NULL && b.commit != NULL)
        say(section, NULL,
            rb_intern_printf("Baseline: %s. Candidate: %s", rb_revision_title(&a),
                             rb_revision_title(&b)));
}

void rb_describe_answer(GArray *section, const rb_overview *overview, const GArray *standings) {
    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++) {
        describe_times(section, rb_overview_machine(overview, rb_run_of(rb_first_of(pairs, i))),
                       pairs->pdata[i]);
        rb_describe_main_cause(section, pairs->pdata[i]);
        describe_error_change(section, pairs->pdata[i], true);
        describe_error_change(section, pairs->pdata[i], false);
        describe_revisions(section, rb_first_of(pairs, i));
    }
    for (guint i = 0; i < overview->timelines->len; i++)
        rb_describe_timeline(section, overview->timelines->pdata[i]);
    for (guint i = 0; i < standings->len; i++)
        describe_fastest(section, &g_array_index(standings, struct rb_standings, i));
}
