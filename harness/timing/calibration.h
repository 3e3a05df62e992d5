/* Fixed loops that measure the machine rather than a plugin. */
#ifndef RB_TIMING_CALIBRATION_H
#define RB_TIMING_CALIBRATION_H

/* The seconds that a fixed piece of cache-bound arithmetic takes now, about 0.1 ms. */
double rb_calibration_seconds(void);

#endif
