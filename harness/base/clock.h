/* Reads clocks in seconds. rb_now is the monotonic one. */
#ifndef RB_BASE_CLOCK_H
#define RB_BASE_CLOCK_H

#include <time.h>

static inline double rb_clock_seconds(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double rb_now(void) {
    return rb_clock_seconds(CLOCK_MONOTONIC);
}

#endif
