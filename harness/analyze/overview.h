/* The records of many runs, merged into what a report shows. */
#ifndef RB_ANALYZE_OVERVIEW_H
#define RB_ANALYZE_OVERVIEW_H

#include "analyze/names.h"
#include "analyze/summary.h"

/* It borrows the records. A gate's corners that are not wrong are in the summary alone. */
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

/* Keys for rb_group_by. */
const void *rb_result_machine(const void *result);
const void *rb_result_case(const void *result); /* Equal for times that can be compared. */
const void *rb_result_case_and_threads(const void *result);
const void *rb_result_impl(const void *result);
const void *rb_timed_result_machine(const void *result);
const void *rb_comparison_sides(const void *comparison); /* And its machine. */

#endif
