/* What tables and pictures call cases, runs and verdicts. All results are interned. */
#ifndef RB_ANALYZE_NAMES_H
#define RB_ANALYZE_NAMES_H

#include "analyze/identity.h"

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

#endif
