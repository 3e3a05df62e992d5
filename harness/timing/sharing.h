/* A round of two implementations at once, on one CPU, which the kernel gives them by turns. Both
 * then meet the same moods of the machine. */
#ifndef RB_TIMING_SHARING_H
#define RB_TIMING_SHARING_H

#include "timing/contender.h"

/* The faster side's median call in such a round, of which nothing is kept. 0 if a side failed. */
double rb_try_out_sharing(struct rb_contender pair[2], const struct rb_round *round);

/* Evens out the sides' luck with pages, before a round that counts. */
void rb_move_both_to_huge_pages(struct rb_contender pair[2]);

/* A brisk round has far shorter turns, and may run beside another launch's. That is quick to show
 * that the sides are equal, but slows the calls, and so may overstate a difference. */
enum rb_pace { RB_BRISK, RB_GENTLE, RB_PACE_COUNT };

/* Brisk for as long as the sides seem equal, so that no verdict of a change rests on that pace. */
enum rb_pace rb_pace_for(const struct rb_contender pair[2], double threshold);
bool rb_bears_brisk_rounds(const GArray *slowdowns);

/* Adds the round's calls to RB_SERIES_SHARED, fastest first, as they would have been alone; a brisk
 * one only if they bear it. It makes `lengthening` calls for each, and adds their mean: every
 * launch has as many samples. `slowdowns` collects, for that pace, how many times as long they
 * really were. */
void rb_share_round(struct rb_contender pair[2], struct rb_round round, size_t lengthening,
                    enum rb_pace pace, GArray *slowdowns);

#endif
