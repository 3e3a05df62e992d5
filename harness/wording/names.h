/* What tables, pictures and progress lines call cases, runs, commits, verdicts and figures. All
 * results are interned. */
#ifndef RB_WORDING_NAMES_H
#define RB_WORDING_NAMES_H

#include "store/commit_record.h"
#include "store/identity.h"
#include "store/records.h"

/* A case as people know it: its name or file, then its id. */
const char *rb_case_title(const char *name, const char *file, const char *case_id);

/* The flags that made it other work than its id alone says, as words: "cache=cold instances=4". */
const char *rb_result_conditions(const struct rb_result_record *result);
const char *rb_comparison_conditions(const struct rb_comparison_record *comparison);

/* The case's title with those words. */
const char *rb_result_title(const struct rb_result_record *result);
const char *rb_comparison_title(const struct rb_comparison_record *comparison);

/* Abbreviated, with "+" for uncommitted changes; NULL outside a repository. */
const char *rb_commit_name(const struct rb_run_record *run);

/* The label with its version and environment, as far as the run recorded them. */
const char *rb_impl_description(const struct rb_run_record *run, const char *label);

/* "Candidate b against baseline a" */
const char *rb_pair_title(const struct rb_comparison_record *comparison);

const char *rb_verdict_words(enum rb_verdict verdict); /* "more memory" */

/* Abbreviated, with "+" for uncommitted changes. NULL without a commit. */
const char *rb_revision_name(const struct rb_revision *revision);

/* The same with its subject. */
const char *rb_revision_title(const struct rb_revision *revision);

/* What the run's implementation of that label was built from; empty if it was given ready. */
struct rb_revision rb_revision_of(const struct rb_run_record *run, const char *label);

/* The geometric mean of its cases' times over the anchor's; all 0 if none was timed. */
struct rb_ratio rb_time_against_anchor(const struct rb_commit_record *commit);

/* The same as "+12.1%", or NULL. */
const char *rb_change_against_anchor(const struct rb_commit_record *commit);

/* Its mark, why it was skipped, and how many of its cases are wrong or lost. May be "". */
const char *rb_commit_note(const struct rb_commit_record *commit);

/* "1.25x", with three digits; NULL unless the ratio is above 0. */
const char *rb_times_text(double ratio);

/* Cache memory in bytes, as the plugin declared it and as the worker counted it. */
double rb_declared_or_nan(const struct rb_memory_record *memory);
double rb_measured_or_nan(const struct rb_memory_record *memory);

/* The same as text, or "-". */
const char *rb_declared_text(const struct rb_memory_record *memory);
const char *rb_measured_text(const struct rb_memory_record *memory);

/* "1.2e-06"; the third gives both, with a slash between. NULL unless they were measured. */
const char *rb_max_error_text(struct rb_accuracy accuracy);
const char *rb_rms_error_text(struct rb_accuracy accuracy);
const char *rb_accuracy_text(struct rb_accuracy accuracy);

#endif
