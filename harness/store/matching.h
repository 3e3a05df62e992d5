/* Which stored result is compared with which. */
#ifndef RB_STORE_MATCHING_H
#define RB_STORE_MATCHING_H

#include "store/records.h"

/* One of the two may be NULL. */
struct rb_pair {
    const struct rb_result_record *baseline, *candidate;
};

/* The struct rb_pairs of two sides' latest results, in the baseline's order. Every failure decides
 * a pair. Sides with one implementation each, or one thread count, match whatever it is. */
GArray *rb_match_results(const GPtrArray *baseline, const GPtrArray *candidate);

/* Why the two results' times say nothing about each other on any machine, or NULL. */
const char *rb_why_incomparable(const struct rb_result_record *a, const struct rb_result_record *b);

/* How many of their last components two paths share. */
size_t rb_shared_path_ending(const char *a, const char *b);

#endif
