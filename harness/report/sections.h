/* What a report says, section by section. */
#ifndef RB_REPORT_SECTIONS_H
#define RB_REPORT_SECTIONS_H

#include "analyze/overview.h"
#include "report/document.h"

void rb_describe_verdict(GArray *section, const rb_overview *overview);
void rb_describe_failures(GArray *section, const rb_overview *overview, size_t most_in_full);
void rb_describe_comparisons(GArray *section, const rb_overview *overview);
void rb_describe_speed(GArray *section, const rb_overview *overview);
void rb_describe_memory(GArray *section, const rb_overview *overview);
void rb_describe_history(GArray *section, const rb_overview *overview);
void rb_describe_coverage(GArray *section, const rb_overview *overview, size_t most_in_full);
void rb_describe_runs(GArray *section, const rb_overview *overview, size_t most_in_full);

/* Every failed check with its message, then the commands that reproduce them. */
void rb_describe_errors(GArray *section, const struct rb_result_record *result);

/* "PASS: 3 passed, ..." */
const char *rb_headline(const rb_overview *overview);

#endif
