/* How a launch divides its time, from how long calls take. */
#ifndef RB_TIMING_SCHEDULE_H
#define RB_TIMING_SCHEDULE_H

#include "wire/protocol.h"

/* All implementations of a case get the same, whichever of them is the faster. */
struct rb_schedule {
    uint32_t rounds; /* In a launch. */
    struct rb_round round;
    bool verifies_every_round; /* Else the last one. */
};

struct rb_schedule_needs {
    double fastest_call_s, slowest_call_s;
    bool cold, varying_lengths;
};

struct rb_schedule rb_schedule_for(struct rb_schedule_needs needs);

#endif
