/* How a launch divides its time, from what a try-out shows of each implementation. */
#ifndef RB_TIMING_SCHEDULE_H
#define RB_TIMING_SCHEDULE_H

#include "wire/protocol.h"

struct rb_try_out {
    double call_s;
    bool works_alone; /* All of its work is on the calling thread, whose waits can be timed. */
    int64_t held_bytes, huge_page_bytes;
};

struct rb_schedule_needs {
    bool cold, varying_lengths;
    bool compares;        /* Two implementations. */
    bool on_several_cpus; /* By threads or instances. */
    double shared_call_s; /* What a `sharing_trial` has shown, or 0. */
};

/* All implementations of a case get the same, whichever of them is the faster. */
struct rb_schedule {
    uint32_t rounds; /* In a launch. */
    struct rb_round round;
    struct rb_round brief_round; /* In its place, in a launch that need not meet rare stalls. */
    struct rb_round long_round;  /* In its place, to meet them in calls too long to do so always. */
    /* Unless it has no calls, all run this one at once on one CPU, and it decides the ratio. */
    struct rb_round shared_round;
    /* How many times as long that is once a look has left the case open. */
    uint32_t shared_lengthening;
    /* Unless it has no calls, its outcome may change the schedule. */
    struct rb_round sharing_trial;
    bool one_takes_round;       /* Beside a shared round, only one side of a launch has its own. */
    bool verifies_every_launch; /* At its end. Its first call always is. */
};

struct rb_schedule rb_schedule_for(const struct rb_try_out *try_outs, size_t count,
                                   struct rb_schedule_needs needs);

#endif
