/* The records of many runs, merged into what a report shows. */
#ifndef RB_OVERVIEW_OVERVIEW_H
#define RB_OVERVIEW_OVERVIEW_H

#include "store/filter.h"
#include "store/summary.h"
#include "wording/names.h"

/* How the records are to be seen. */
struct rb_overview_options {
    const rb_filter *filter; /* May be NULL. */
    const char *baseline; /* The interned label that speed-ups refer to, if the user chose one. */
    bool whole_sweeps;    /* A missing shard is a gap too. */
};

/* It borrows the records. A gate's corners that are not wrong are in the summary alone. */
typedef struct rb_overview {
    GPtrArray *runs;         /* Oldest first. */
    GPtrArray *all_results;  /* Every result, oldest first. */
    GPtrArray *results;      /* Of a case that several runs did on one machine, the latest. */
    GPtrArray *with_corners; /* The same, with the corners and other paths that are not wrong. */
    GPtrArray *comparisons;  /* The latest likewise, worst first. */
    GPtrArray *timelines;    /* rb_timeline *, of bisect and history. */
    GPtrArray *gaps;         /* Sentences that name incomplete runs and missing shards. */
    GHashTable *conflicts;   /* See rb_conflicting_result. */
    const char *baseline;    /* As asked for. */
    const char *filter;      /* The words that picked the records, or NULL. */
    const char *caveats;     /* Whatever loosened or narrowed the verdict, printable; or NULL. */
    size_t records; /* The latest results and comparisons, with the corners; and timelines. */
    size_t filtered, filtered_red; /* Those that the filter left out, and the red among them. */
    size_t machines;
    size_t superseded, superseded_failures;
    struct rb_summary summary; /* Of the latest records. With gaps, its exit is never OK. */
} rb_overview;

rb_overview *rb_overview_new(const rb_results *results, struct rb_overview_options options);
void rb_overview_free(rb_overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_overview, rb_overview_free)

/* The machine's name if there are several to tell apart, else "". */
const char *rb_overview_machine(const rb_overview *overview, const struct rb_run_record *run);

/* "run 2", by its place among the overview's runs. */
const char *rb_run_name(const rb_overview *overview, const struct rb_run_record *run);

/* Where one run passed a case and another failed it, and neither replaces the other: a result of
 * the other kind. Else NULL. */
const struct rb_result_record *rb_conflicting_result(const rb_overview *overview,
                                                     const struct rb_result_record *result);

/* Keys for rb_group_by. */
const void *rb_result_machine(const void *result);
/* NULL in a comparison, which shows both sides' times by itself. */
const void *rb_machine_unless_compared(const void *result);
const void *rb_result_case(const void *result); /* Equal for times that can be compared. */
const void *rb_result_case_and_threads(const void *result);
const void *rb_result_impl(const void *result);
const void *rb_timed_result_machine(const void *result);
/* Equal for comparisons of the same sides on the same machine. */
const void *rb_comparison_sides(const void *comparison);

#endif
