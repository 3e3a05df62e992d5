/* The parts of records that say where the time goes. No verdict depends on them. */
#ifndef RB_STORE_PROFILE_RECORDS_H
#define RB_STORE_PROFILE_RECORDS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In a call, over all threads, in user space. 0 where they were not read. */
struct rb_counters {
    double cycles, instructions, cache_misses;
};

/* A function, or a stack with ";" between its frames, and its seconds in a call. */
struct rb_time_spent {
    const char *name;
    double seconds;
};

/* All 0 unless a profile was asked for. */
struct rb_profile_record {
    const char *obstacle;       /* Why there is no profile. */
    GArray *functions, *stacks; /* struct rb_time_spent, the longest first. */
};

struct rb_function_change {
    const char *name;
    double baseline_s, candidate_s;
    double error_s; /* The margin of error of their difference; the difference is larger. */
};

/* What the profiles of two sides differ in. All 0 unless they were wanted. */
struct rb_causes {
    uint32_t launches;    /* Of each side. */
    const char *obstacle; /* Why there are no profiles. */
    GArray *functions;    /* struct rb_function_change, from the one that grew most. */
};

#endif
