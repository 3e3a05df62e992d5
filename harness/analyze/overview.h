/* The records of many runs, merged into what a report shows. */
#ifndef RB_ANALYZE_OVERVIEW_H
#define RB_ANALYZE_OVERVIEW_H

#include "analyze/identity.h"
#include "analyze/summary.h"

/* It borrows the records. */
typedef struct rb_overview {
    GPtrArray *runs;        /* Oldest first. */
    GPtrArray *history;     /* Every result, oldest first. */
    GPtrArray *results;     /* Of a case that several runs did on one machine, the latest. */
    GPtrArray *comparisons; /* The latest likewise, worst first. */
    GPtrArray *gaps;        /* Sentences that name incomplete runs and missing shards. */
    size_t machines;
    size_t superseded, superseded_failures;
    struct rb_summary summary; /* Of the latest records. With gaps, its exit is never OK. */
} rb_overview;

/* With `whole_sweeps`, a missing shard is a gap too, and each gap is also reported on stderr. */
rb_overview *rb_overview_new(const rb_results *results, bool whole_sweeps);
void rb_overview_free(rb_overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_overview, rb_overview_free)

/* The name where machines need telling apart, else "". */
const char *rb_overview_machine(const rb_overview *overview, const struct rb_run_record *run);

/* Abbreviated, with "+" for uncommitted changes; NULL outside a repository. */
const char *rb_commit_name(const struct rb_run_record *run);

/* The label with its version and environment, as far as the run recorded them. */
const char *rb_impl_description(const struct rb_run_record *run, const char *label);

/* Keys for rb_group_by. */
const void *rb_result_machine(const void *result);
const void *rb_result_case(const void *result);
const void *rb_result_case_and_threads(const void *result);
const void *rb_result_impl(const void *result);
const void *rb_timed_result_machine(const void *result);
const void *rb_comparison_sides(const void *comparison); /* And its machine. */

#endif
