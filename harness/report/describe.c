#include "report/describe.h"

#include "report/sections.h"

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
