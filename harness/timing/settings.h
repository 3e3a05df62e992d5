/* What a user can set about timing. All zeros are the defaults. */
#ifndef RB_TIMING_SETTINGS_H
#define RB_TIMING_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

struct rb_timing_settings {
    double budget;      /* Seconds for each case. */
    bool cold;          /* The weights are evicted before each call. */
    uint32_t instances; /* Copies that run at once; 0 means 1. */
};

#endif
