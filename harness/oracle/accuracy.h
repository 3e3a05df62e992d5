/* How far a kernel's y is from that of fp64, whatever its limits. */
#ifndef RB_ORACLE_ACCURACY_H
#define RB_ORACLE_ACCURACY_H

#include "oracle/dataset.h"

/* As shares of the RMS of the right y. */
struct rb_errors {
    bool measured; /* Not if that is zero or overflows. */
    double largest, rms;
    double gain; /* By this share the kernel's y is too large, on average. */
};

/* `accumulated`: y was added to the pattern. */
struct rb_errors rb_errors_of(const rb_dataset *data, const float *y, bool accumulated);

#endif
