#include "report/sections.h"

#include <math.h>

#include "base/text.h"

rb_document *rb_describe(const rb_overview *overview, size_t most_in_full) {
    rb_document *document = rb_document_new();
    GArray **sections = document->sections;
    rb_describe_verdict(sections[RB_SECTION_VERDICT], overview);
    rb_describe_failures(sections[RB_SECTION_FAILURES], overview, most_in_full);
    rb_describe_comparisons(sections[RB_SECTION_COMPARISONS], overview);
    rb_describe_speed(sections[RB_SECTION_SPEED], overview);
    rb_describe_memory(sections[RB_SECTION_MEMORY], overview);
    rb_describe_history(sections[RB_SECTION_HISTORY], overview);
    rb_describe_coverage(sections[RB_SECTION_COVERAGE], overview, most_in_full);
    rb_describe_runs(sections[RB_SECTION_RUNS], overview, most_in_full);
    return document;
}

const char *rb_pair_title(const struct rb_comparison_record *comparison) {
    return rb_intern_printf("Candidate %s against baseline %s",
                            rb_printable(comparison->candidate.impl),
                            rb_printable(comparison->baseline.impl));
}

const char *rb_verdict_words(enum rb_verdict verdict) {
    return rb_intern_taking(g_strdelimit(g_strdup(rb_verdict_name(verdict)), "_", ' '));
}

enum rb_tone rb_verdict_tone(enum rb_verdict verdict) {
    if (verdict <= RB_VERDICT_MORE_MEMORY)
        return RB_TONE_BAD;
    if (verdict == RB_VERDICT_INCONCLUSIVE)
        return RB_TONE_DOUBT;
    return verdict == RB_VERDICT_FASTER ? RB_TONE_GOOD : RB_TONE_PLAIN;
}

const char *rb_ratio_interval(struct rb_ratio ratio) {
    return ratio.low > 0 && isfinite(ratio.high)
               ? rb_intern_printf("%.3f .. %.3f", ratio.low, ratio.high)
               : NULL;
}

const char *rb_ratio_text(struct rb_ratio ratio) {
    const char *interval = rb_ratio_interval(ratio);
    return rb_intern_printf("%.3f (%s)", ratio.value, interval != NULL ? interval : "no interval");
}
