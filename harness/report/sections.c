/* Lists the sections that make up a full report and a brief one. */
#include "report/sections.h"

static rb_document *begin_document(const rb_overview *overview, const GArray *standings) {
    rb_document *document = rb_document_new();
    rb_describe_verdict(document->sections[RB_SECTION_VERDICT], overview);
    rb_describe_answer(document->sections[RB_SECTION_ANSWER], overview, standings);
    rb_describe_same_kernels(document->sections[RB_SECTION_ANSWER], overview);
    return document;
}

rb_document *rb_describe(const rb_overview *overview, size_t most_in_full) {
    g_autoptr(GArray) machines = rb_standings_of(overview);
    rb_document *document = begin_document(overview, machines);
    GArray **sections = document->sections;
    rb_describe_failures(sections[RB_SECTION_FAILURES], overview, most_in_full);
    rb_describe_comparisons(sections[RB_SECTION_COMPARISONS], overview);
    for (guint i = 0; i < overview->timelines->len; i++)
        rb_describe_commits(sections[RB_SECTION_COMMITS], overview->timelines->pdata[i], SIZE_MAX);
    for (guint i = 0; i < machines->len; i++)
        rb_describe_types(sections[RB_SECTION_TYPES],
                          &g_array_index(machines, struct rb_standings, i), SIZE_MAX);
    rb_describe_speed(sections[RB_SECTION_SPEED], overview);
    rb_describe_profiles(sections[RB_SECTION_PROFILES], overview, true, SIZE_MAX);
    rb_describe_memory(sections[RB_SECTION_MEMORY], overview);
    rb_describe_trend(sections[RB_SECTION_TREND], overview, SIZE_MAX);
    rb_describe_outcomes(sections[RB_SECTION_CHECKS], overview, SIZE_MAX);
    rb_describe_kernels(sections[RB_SECTION_CHECKS], overview, SIZE_MAX);
    rb_describe_accuracy(sections[RB_SECTION_CHECKS], overview);
    rb_describe_coverage(sections[RB_SECTION_COVERAGE], overview, most_in_full);
    rb_describe_runs(sections[RB_SECTION_RUNS], overview, most_in_full);
    return document;
}

rb_document *rb_describe_briefly(const rb_overview *overview, struct rb_brief_limits limits) {
    g_autoptr(GArray) machines = rb_standings_of(overview);
    rb_document *document = begin_document(overview, machines);
    GArray **sections = document->sections;
    rb_brief_failures(sections[RB_SECTION_FAILURES], overview, limits.failures);
    rb_brief_comparisons(sections[RB_SECTION_COMPARISONS], overview, limits.comparisons);
    for (guint i = 0; i < overview->timelines->len; i++)
        rb_describe_commits(sections[RB_SECTION_COMMITS], overview->timelines->pdata[i],
                            limits.cases);
    for (guint i = 0; i < machines->len; i++) {
        const struct rb_standings *standings = &g_array_index(machines, struct rb_standings, i);
        rb_describe_types(sections[RB_SECTION_TYPES], standings, limits.cases);
        rb_brief_speed(sections[RB_SECTION_SPEED], standings, limits.cases);
        rb_brief_roofs(sections[RB_SECTION_SPEED], standings, limits.other_rows);
        rb_brief_long_runs(sections[RB_SECTION_SPEED], standings, limits.other_rows);
        rb_brief_memory(sections[RB_SECTION_MEMORY], standings, limits.other_rows);
    }
    rb_describe_profiles(sections[RB_SECTION_PROFILES], overview, false, limits.other_rows);
    rb_describe_trend(sections[RB_SECTION_TREND], overview, limits.other_rows);
    if (machines->len == 0 && overview->comparisons->len == 0)
        rb_describe_outcomes(sections[RB_SECTION_CHECKS], overview, limits.other_rows);
    rb_describe_kernels(sections[RB_SECTION_CHECKS], overview, limits.cases);
    rb_brief_coverage(sections[RB_SECTION_COVERAGE], overview, limits.notes);
    return document;
}
