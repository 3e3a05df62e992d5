/* A round of two implementations at once, on one CPU, which the kernel gives them by turns. Both
 * then meet the same moods of the machine. */
#ifndef RB_TIMING_SHARING_H
#define RB_TIMING_SHARING_H

#include "timing/contender.h"
#include "timing/pace.h"

/* The faster side's median call in such a round, of which nothing is kept. 0 if a side failed. */
double rb_try_out_sharing(struct rb_contender pair[2], const struct rb_round *round);

/* Evens out the sides' luck with pages, before a round that counts. */
void rb_move_both_to_huge_pages(struct rb_contender pair[2]);

/* Adds the round's calls to RB_SERIES_SHARED, fastest first, as they would have been alone; a brisk
 * one only if they bear it. It makes `lengthening` calls for each, and adds their mean: every
 * launch has as many samples. `seen` is what that pace has shown, and gains this round. */
void rb_share_round(struct rb_contender pair[2], struct rb_round round, size_t lengthening,
                    enum rb_pace pace, struct rb_pace_history *seen);

#endif
