/* What makes two results the same result, and which of them counts. */
#ifndef RB_STORE_IDENTITY_H
#define RB_STORE_IDENTITY_H

#include "model/case.h"
#include "store/records.h"

/* Its strings are interned. */
struct rb_identity {
    const char *case_id;
    /* The data: the seed's, unless there is a file. A file without a digest is known by its
     * path. */
    const char *file, *file_digest;
    uint64_t seed;
    const char *impl; /* NULL for a comparison. */
    uint32_t threads;
};

struct rb_identity rb_result_identity(const struct rb_result_record *result);
struct rb_identity rb_comparison_identity(const struct rb_comparison_record *comparison);

/* The identity of the result that a case will have or, without `impl`, of its comparison. */
struct rb_identity rb_case_identity(const struct rb_case *c, uint64_t seed, const char *impl,
                                    uint32_t threads);

/* Interned, and equal for equal identities. A path never equals a digest. */
const char *rb_identity_key(struct rb_identity identity);

/* Interned, and equal for cases whose calls do the same work, whoever does it. The seed counts
 * only where it draws the lengths. */
const char *rb_work_key(struct rb_identity identity);

bool rb_seed_decides_work(struct rb_identity identity);

/* Machines with the same name count as one. Interned. */
const char *rb_machine_name(const struct rb_run_record *run);
const void *rb_run_machine(const void *run); /* The same, as a key for rb_group_by. */

/* Whether two runs had the same kind of CPU, so that their times can be compared. */
bool rb_same_cpu(const struct rb_run_record *a, const struct rb_run_record *b);

/* Negative if `a` started first, 0 if the records cannot tell. */
int rb_compare_starts(const struct rb_run_record *a, const struct rb_run_record *b);

/* Pointers to results or comparisons, by the start of their runs: a file's name says nothing of its
 * age. Free the array. */
GPtrArray *rb_oldest_first(GArray *records);
void rb_sort_oldest_first(GPtrArray *records);

/* A sorted copy of an array of runs. Free it. */
GPtrArray *rb_runs_oldest_first(const GPtrArray *runs);

/* Of records that are oldest first, those that no later one replaces, as harness/docs/reports.md
 * says. They keep the order in which their cases first appear. Free the array. */
GPtrArray *rb_latest_results(const GPtrArray *oldest_first);
GPtrArray *rb_latest_comparisons(const GPtrArray *oldest_first);

#endif
