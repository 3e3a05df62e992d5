/* Reads a kernel's own tanh, sigmoid and cell limit from its outputs, on the trial's case or the
 * nearest one that it takes. A probe is false if the kernel failed, and makes no call if it
 * takes no case that can be read. */
#ifndef RB_CHECK_PROBE_H
#define RB_CHECK_PROBE_H

#include "check/trial.h"

/* Reads every activation of every unit at that many inputs, and at +-30. */
bool rb_probe_activations(struct rb_trial *trial, size_t inputs,
                          struct rb_activation_errors *errors);

/* The curves as struct rb_curve_record, or NULL if none has been read. */
GArray *rb_curve_records(const struct rb_activation_errors *errors,
                         struct rb_approximation declared);

/* What becomes of a c0 behind gates that are all open, over all units. */
struct rb_cell_reading {
    double least, most; /* NaN if it cannot be read. */
    double kept;        /* The least share of a small c0 that passes an open f. */
    double grid;        /* The largest power of two of which a few ordinary c are all multiples. */
};

bool rb_probe_cell(struct rb_trial *trial, float c0, struct rb_cell_reading *reading);

#endif
