/* Profiles implementations by turns, in launches of their own, which are never judged. */
#ifndef RB_PROFILE_PROFILER_H
#define RB_PROFILE_PROFILER_H

#include "profile/differences.h"
#include "profile/stacks.h"
#include "timing/measurement.h"

/* With fewer, the scatter of the launches says too little. */
enum { RB_FEWEST_PROFILE_LAUNCHES = 5 };

#define RB_TOO_SLOW_TO_PROFILE                                                                     \
    "it takes longer than a gate may spend on it; --profile has no such limit"

struct rb_profile_request {
    struct rb_workload workload;
    struct rb_conditions conditions;
    const struct rb_plugin *plugins; /* One, or a baseline and a candidate. */
    size_t plugin_count;
    enum rb_phase phase;
    double call_s, setup_s; /* Of the slowest of them, as it was timed. */
    double timed_s;         /* What the phase took when it was timed, all of them together. */
    double resolution;      /* The share of the time that a change must have to be found. */
    bool with_stacks;
    /* Both are on the clock of rb_now. After the soft deadline only the fewest launches are taken.
     * To meet the other, the profile is cut down or given up. */
    double soft_deadline, deadline;
};

typedef struct rb_profiles {
    const char *obstacle; /* Why there is no profile. If it is set, the rest is empty. */
    rb_tally functions[2], stacks[2];
} rb_profiles;

/* What the fewest launches will take. */
double rb_least_profile_seconds(const struct rb_profile_request *request);

/* Reports whatever goes wrong as an obstacle, not a failure: the plugins are already judged. */
rb_profiles rb_profile(const struct rb_profile_request *request, rb_symbols *symbols);
void rb_profiles_clear(rb_profiles *profiles);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_profiles, rb_profiles_clear)

#endif
