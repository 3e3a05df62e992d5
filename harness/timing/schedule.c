#include "timing/schedule.h"

#include <glib.h>
#include <math.h>

/* Short, so that the machine is the same for all implementations of a round. */
#define ROUND_SECONDS 0.004
#define MOST_WARM_SECONDS 0.03
/* A call this long hardly feels what the others left in the caches. */
#define LONG_CALL_SECONDS 0.1

/* An implementation's time in a launch. Short calls get more, to show a stall in one of many. */
#define LEAST_LAUNCH_SECONDS 0.04
#define MOST_LAUNCH_SECONDS 0.15
#define CALLS_TO_SHOW_STALLS 1000
#define SHORT_CALL_SECONDS 3e-4
enum { FEWEST_ROUNDS = 2, FEWEST_VARYING_CALLS = 4 };

static double tune(const char *name, double value) {
    return getenv(name) != NULL ? atof(getenv(name)) : value;
}

struct rb_schedule rb_schedule_for(struct rb_schedule_needs needs) {
    const double call_s = needs.fastest_call_s;
    const bool is_long = call_s > LONG_CALL_SECONDS, is_short = call_s < SHORT_CALL_SECONDS;
    struct rb_round round = {
        .most_warm_seconds = is_long || needs.cold ? 0 : MOST_WARM_SECONDS,
        .seconds = tune("T_ROUND", ROUND_SECONDS),
        .calls = 1,
        .most_calls = RB_MOST_CALLS,
        .cold = needs.cold,
    };
    /* Times compare only if they are of the same lengths, and so of as many calls. */
    if (needs.varying_lengths) {
        const double calls = CLAMP(round.seconds / call_s, FEWEST_VARYING_CALLS, RB_MOST_CALLS);
        round.calls = round.most_calls = (size_t)calls;
    }
    const double least_s = tune("T_LAUNCH", LEAST_LAUNCH_SECONDS);
    const double launch_s =
        is_short ? CLAMP(CALLS_TO_SHOW_STALLS * call_s, least_s, MOST_LAUNCH_SECONDS) : least_s;
    /* A far slower implementation must not multiply the time that a launch takes. */
    const double turn_s = fmax(round.seconds, (double)round.calls * needs.slowest_call_s);
    return (struct rb_schedule){
        .rounds = is_long ? 1 : (uint32_t)fmax(FEWEST_ROUNDS, launch_s / turn_s),
        .round = round,
        .verifies_every_round = is_short,
    };
}
