/* Results in rows, one for each case and thread count, and how the implementations stand against
 * each other in them. */
#ifndef RB_OVERVIEW_STANDINGS_H
#define RB_OVERVIEW_STANDINGS_H

#include "overview/overview.h"
#include "wording/labels.h"

/* The results by case and thread count, less the groups in which none is `wanted`. */
GPtrArray *rb_rows_of(const GPtrArray *results, bool wanted(const struct rb_result_record *));

/* A struct rb_label for the first result of each group, not yet told apart. */
GArray *rb_labels_of(const GPtrArray *groups);

/* The last of the results from the implementation of `impl`, a timed one if any is; or NULL. */
const struct rb_result_record *rb_result_from(const GPtrArray *results,
                                              const struct rb_result_record *impl);

/* An implementation is given as any of its results. */
struct rb_standings {
    const rb_overview *overview;
    GPtrArray *results;
    GPtrArray *rows; /* As rb_rows_of gives them. */
    GPtrArray *impls;
    /* The baseline that was asked for, or else the first of those that timed the most cases. NULL
     * if it timed nothing here, or has no rival. */
    const struct rb_result_record *baseline;
};

/* A struct rb_standings for each machine on which something was timed. */
GArray *rb_standings_of(const rb_overview *overview);

/* The machine's name if there are several to tell apart, else "". */
const char *rb_standings_machine(const struct rb_standings *standings);

/* Whether its time may be set against others: it took no more CPUs than it was given, and no other
 * run found it wrong. The result may be NULL. */
bool rb_competes(const rb_overview *overview, const struct rb_result_record *result);

/* The row's fastest result. NULL unless at least two in the row compete. */
const struct rb_result_record *rb_fastest_in(const rb_overview *overview, const GPtrArray *row);

/* Whether the intervals of their medians overlap. */
bool rb_within_noise(const struct rb_result_record *a, const struct rb_result_record *b);

/* The baseline's median in that row over the implementation's; NaN unless both compete. */
double rb_speedup(const struct rb_standings *standings, const GPtrArray *row,
                  const struct rb_result_record *impl);

struct rb_mean_speedup {
    double value; /* The geometric mean; NaN without cases. */
    size_t cases;
};

struct rb_mean_speedup rb_mean_speedup(const struct rb_standings *standings,
                                       const struct rb_result_record *impl);

#endif
