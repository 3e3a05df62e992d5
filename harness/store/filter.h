/* The stored records that key=value words pick. */
#ifndef RB_STORE_FILTER_H
#define RB_STORE_FILTER_H

#include "model/sweep.h"
#include "store/results.h"

/* Starts as {0}, which keeps all. A key that is not given may have any value. */
typedef struct rb_filter {
    const char *words; /* As they were typed; NULL if there are none. */
    rb_sweep cases;
    GStrv names, impls, threads; /* Patterns, in which * stands for any text. */
} rb_filter;

void rb_filter_clear(rb_filter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_filter, rb_filter_clear)

/* Adds a word of a case line, or impl= or threads=. */
bool rb_filter_add(rb_filter *filter, const char *word, GError **error);

bool rb_filter_keeps_result(const rb_filter *filter, const struct rb_result_record *result);
bool rb_filter_keeps_comparison(const rb_filter *filter,
                                const struct rb_comparison_record *comparison);

/* Drops the other cases from each commit of a history. A bisection is left whole, since its answer
 * rests on all its cases. */
void rb_filter_histories(const rb_filter *filter, rb_results *results);

#endif
