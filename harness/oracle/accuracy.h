/* How far an output of a kernel is from that of fp64, whatever its limits. */
#ifndef RB_ORACLE_ACCURACY_H
#define RB_ORACLE_ACCURACY_H

#include "oracle/dataset.h"

/* As shares of the RMS of the right values. */
struct rb_errors {
    bool measured; /* Not if that is zero or overflows. */
    double largest, rms;
    double gain; /* By this share the kernel's values are too large, on average. */
};

/* `accumulated`: it was added to the pattern. */
struct rb_errors rb_errors_of(const rb_dataset *data, size_t slot, const float *actual,
                              bool accumulated);

#endif
