/* A round of two implementations at once, on one CPU, which the kernel gives them by turns of
 * milliseconds. Both then meet the same moods of the machine. */
#ifndef RB_TIMING_SHARING_H
#define RB_TIMING_SHARING_H

#include "timing/contender.h"

/* The faster side's median call in such a round, of which nothing is kept. 0 if a side failed. */
double rb_try_out_sharing(struct rb_contender pair[2], const struct rb_round *round);

/* Evens out the sides' luck with pages, before a round that counts. */
void rb_move_both_to_huge_pages(struct rb_contender pair[2]);

/* Adds the shared round's calls to RB_SERIES_SHARED, fastest first, as they would have been alone.
 * A lengthened one makes several calls for each, and adds their mean: every launch has as many
 * samples. `slowdowns` collects, over the launches, how many times as long they really were. */
void rb_share_round(struct rb_contender pair[2], const struct rb_schedule *schedule,
                    bool is_lengthened, GArray *slowdowns);

#endif
