/* Finds out what a kernel approximates, by experiments that each show one thing. Errors that merely
 * fit within a format's limits do not show that it rounds to that format. */
#ifndef RB_CHECK_EXPERIMENTS_H
#define RB_CHECK_EXPERIMENTS_H

#include "check/trial.h"

struct rb_observed_approximation {
    /* Products or outputs keep no more than so many bits: 8 or 11, or 0 for more. */
    int bits;
    bool drops_small_elements; /* Those below one 8-bit level of the largest do nothing. */
    float cell_limit;          /* 0 for none. */
    bool cell_is_fixed_point;
};

/* Runs the experiments on the trial's case. False if the kernel failed. */
bool rb_gather_evidence(struct rb_trial *trial, struct rb_observed_approximation *evidence);

#endif
