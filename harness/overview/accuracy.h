/* What a result's element type, or another implementation, costs in accuracy. */
#ifndef RB_OVERVIEW_ACCURACY_H
#define RB_OVERVIEW_ACCURACY_H

#include "overview/overview.h"
#include "wording/labels.h"

/* The value of its case's dtype, interned; also a key for rb_group_by. */
const void *rb_result_dtype(const void *result);

/* The largest of each error among the results of that type that passed. */
struct rb_accuracy rb_worst_accuracy(const GPtrArray *results, const char *dtype);

/* The candidate's RMS error over the baseline's, if one is at least twice the other; else NaN. */
double rb_error_change(const struct rb_comparison_record *comparison);

/* A timed result, and the same case in f32: by the same implementation if that timed it, or else by
 * the baseline or the fastest. */
struct rb_against_f32 {
    const struct rb_result_record *result, *f32;
    struct rb_label label; /* Of the case, without its type. */
    const char *type;      /* "int8 scaling=common" */
};

/* Of one machine's results, those whose case was timed in f32 and in another type; by case, then
 * implementation. The f32 results are among them, each against itself. */
GArray *rb_against_f32(const rb_overview *overview, const GPtrArray *results);

static inline double rb_speedup_over_f32(const struct rb_against_f32 *pair) {
    return pair->f32->time.median_s / pair->result->time.median_s;
}

#endif
