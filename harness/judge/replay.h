/* Makes a slip in the oracle, on a few rows of a failed call, and compares the kernel with that. */
#ifndef RB_JUDGE_REPLAY_H
#define RB_JUDGE_REPLAY_H

#include "judge/outputs.h"
#include "judge/slips.h"

enum { RB_MOST_REPLAYED_ROWS = 8 };

struct rb_replayed_rows {
    size_t rows[RB_MOST_REPLAYED_ROWS]; /* Indices of batch rows, none of which is empty. */
    size_t count;
    size_t steps; /* Steps from the first. With fewer than all, the final states are left out. */
};

/* The kernel's values less the oracle's, each as a share of the RMS of its tensor: one double for
 * each element of the sample's y, and then of its final states. Free it. `at_worst` gets that
 * difference itself at the worst element, or 0 if the sample lacks it. */
GArray *rb_replay(const struct rb_wrong_outputs *outputs, const struct rb_replayed_rows *sample,
                  const struct rb_slip *slip, double *at_worst);

#endif
