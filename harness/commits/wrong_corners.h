/* The corners in a bisection. BAD is checked on all of them, as a gate would; the other commits
 * only on a few that it got wrong, and with the checks that it failed. None is timed. */
#ifndef RB_COMMITS_WRONG_CORNERS_H
#define RB_COMMITS_WRONG_CORNERS_H

#include "job/job.h"

typedef struct rb_wrong_corners {
    GArray *cases; /* struct rb_case; may be NULL. */
    rb_check_set checks;
} rb_wrong_corners;

/* In both functions, `job` is a comparison that stores nothing. It gives the sides and settings. */

/* Finds corners that the candidate gets wrong, preferring those that the baseline gets right.
 * `corners` may be NULL. Free the cases. */
bool rb_find_wrong_corners(rb_job job, GArray *corners, rb_wrong_corners *wrong, GError **error);

/* Checks both sides, and appends a struct rb_comparison_record for each corner. */
bool rb_compare_corners(rb_job job, rb_wrong_corners corners, GArray *comparisons, GError **error);

#endif
