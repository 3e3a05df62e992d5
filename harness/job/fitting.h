/* The battery for a kernel that takes only some sizes: it keeps the widths, type and options of the
 * user's cases, and varies the rest. */
#ifndef RB_JOB_FITTING_H
#define RB_JOB_FITTING_H

#include "store/results.h"

/* Appends the battery of each network among the cases. */
void rb_fit_battery(GArray *cases);

/* A cheaper battery, for those of a gate's cases that the corners hardly covered. `checked` has the
 * corners' results, and may have others. Free it. */
GArray *rb_fit_corners(const GArray *cases, const GArray *corners, const rb_results *checked);

#endif
