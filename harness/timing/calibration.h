/* Fixed loops that measure the machine rather than a plugin. */
#ifndef RB_TIMING_CALIBRATION_H
#define RB_TIMING_CALIBRATION_H

#include <stddef.h>

/* The seconds that a fixed piece of cache-bound arithmetic takes now, about 0.1 ms. */
double rb_calibration_seconds(void);

/* The seconds that the same arithmetic takes to go through the values once. */
double rb_reading_seconds(const float *values, size_t count);

#endif
