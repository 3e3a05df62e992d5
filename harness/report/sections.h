/* What a report says, section by section. Each has a form with all details, and a brief one. */
#ifndef RB_REPORT_SECTIONS_H
#define RB_REPORT_SECTIONS_H

#include "overview/standings.h"
#include "report/document.h"
#include "verdict/timeline.h"

/* The most that a brief section shows. */
struct rb_brief_limits {
    size_t cases;       /* Rows of a table of speeds. */
    size_t comparisons; /* Rows of a table of comparisons. */
    size_t other_rows;  /* Rows of any other table. */
    size_t failures;    /* Failures that are given in full. */
    size_t notes;
};

/* These are the same in both forms. `standings` holds struct rb_standings. */
void rb_describe_verdict(GArray *section, const rb_overview *overview);
void rb_describe_answer(GArray *section, const rb_overview *overview, const GArray *standings);

void rb_describe_failures(GArray *section, const rb_overview *overview, size_t most_in_full);
void rb_describe_comparisons(GArray *section, const rb_overview *overview);
void rb_describe_speed(GArray *section, const rb_overview *overview);
void rb_describe_memory(GArray *section, const rb_overview *overview);
void rb_describe_accuracy(GArray *section, const rb_overview *overview);
void rb_describe_coverage(GArray *section, const rb_overview *overview, size_t most_in_full);
void rb_describe_runs(GArray *section, const rb_overview *overview, size_t most_in_full);

void rb_brief_failures(GArray *section, const rb_overview *overview, size_t most_in_full);
void rb_brief_comparisons(GArray *section, const rb_overview *overview, size_t most_rows);
void rb_brief_speed(GArray *section, const struct rb_standings *standings, size_t most_rows);
void rb_brief_roofs(GArray *section, const struct rb_standings *standings, size_t most_rows);
void rb_brief_long_runs(GArray *section, const struct rb_standings *standings, size_t most_rows);
void rb_brief_memory(GArray *section, const struct rb_standings *standings, size_t most_rows);
void rb_brief_coverage(GArray *section, const rb_overview *overview, size_t most_notes);

/* These serve both forms, with a limit on their rows. */
void rb_describe_outcomes(GArray *section, const rb_overview *overview, size_t most_rows);
void rb_describe_kernels(GArray *section, const rb_overview *overview, size_t most_rows);
/* A warning for labels that should differ, and reported the same kernels. */
void rb_describe_same_kernels(GArray *section, const rb_overview *overview);
void rb_describe_types(GArray *section, const struct rb_standings *standings, size_t most_rows);
void rb_describe_commits(GArray *section, const rb_timeline *timeline, size_t most_rows);
void rb_describe_trend(GArray *section, const rb_overview *overview, size_t most_rows);

/* What profiles and counters found. With `in_full`, every function and every count. */
void rb_describe_profiles(GArray *section, const rb_overview *overview, bool in_full,
                          size_t most_rows);
void rb_describe_counters(GArray *section, const rb_overview *overview, bool in_full);
/* A sentence on the function that grew most, if one did. */
void rb_describe_main_cause(GArray *section, const GPtrArray *comparisons);

/* Every failed check with its message, then the commands that reproduce them. */
void rb_describe_errors(GArray *section, const struct rb_result_record *result);

/* "PASS: 3 passed, ..." */
const char *rb_headline(const rb_overview *overview);
/* The line under the headline: "Rests on: --tolerance 0.5". NULL if there are no caveats. */
const char *rb_caveat_line(const rb_overview *overview);

/* What a bisection or a history comes to: in a line, and in sentences. */
const char *rb_timeline_headline(const rb_timeline *timeline);
void rb_describe_timeline(GArray *section, const rb_timeline *timeline);

/* Whole documents. */

/* All sections in detail. Past `most_in_full`, failures and remarks are cut to the essentials. */
rb_document *rb_describe(const rb_overview *overview, size_t most_in_full);

/* What can be read in a few seconds. */
rb_document *rb_describe_briefly(const rb_overview *overview, struct rb_brief_limits limits);

#endif
