/* A round of two implementations at once, on one CPU, which the kernel gives them by turns of
 * milliseconds. Both then meet the same moods of the machine. */
#ifndef RB_TIMING_SHARING_H
#define RB_TIMING_SHARING_H

#include "timing/contender.h"

/* The faster side's median call in such a round, of which nothing is kept. 0 if a side failed. */
double rb_try_out_sharing(struct rb_contender pair[2], const struct rb_round *round);

/* Evens out the sides' luck with pages, before a round that counts. */
void rb_move_both_to_huge_pages(struct rb_contender pair[2]);

/* Both add the shared round's calls to RB_SERIES_SHARED, fastest first, as they would have been
 * alone. `slowdowns` collects, over the launches, how many times as long they really were. */

/* In far shorter turns, and perhaps beside another launch's. That is quick to show that the sides
 * are equal, but slows the calls, and so may overstate a difference. False if later rounds should
 * be gentle; this one may then have added nothing. */
bool rb_share_round_briskly(struct rb_contender pair[2], const struct rb_schedule *schedule,
                            GArray *slowdowns);

/* With the machine to itself. A lengthened one makes several calls for each sample, and adds their
 * mean: every launch has as many samples. */
void rb_share_round_gently(struct rb_contender pair[2], const struct rb_schedule *schedule,
                           bool is_lengthened, GArray *slowdowns);

#endif
