/* The rules and constants that fix how many calls and rounds a launch makes. */
#include "timing/plan.h"

#include "base/statistics.h"
#include "wire/protocol.h"

/* A shared machine's speed changes every few milliseconds, so rounds are short. */
#define ROUND_SECONDS 0.001
/* An implementation's rounds in one launch: about what it costs to start and set up a worker. */
#define LAUNCH_SECONDS 0.05
enum { FEWEST_ROUNDS = 2 };

/* A call this near the usual one is steady. */
#define STEADY_FACTOR 1.02
/* Weights as large as the last cache take that many calls to settle in it, which noise can hide
 * from the pilot. Longer calls get fewer, since they hardly feel what was in the caches. */
enum { FEWEST_SETTLING_CALLS = 3 };
#define MOST_WARM_UP_SECONDS 0.1

/* A long run does not warm up again at each turn. So that the cold calls hardly count, a turn lasts
 * several times as long as a warm-up, and at least this many seconds. */
#define LONG_TURN_SECONDS 0.05
enum { TURN_OVER_WARM_UP = 3 };
/* A long run may take up to twice its time in order to make this many calls. */
enum { WANTED_LONG_CALLS = 1000 };

/* Sides that make different numbers of calls would meet different stalls even with the same code,
 * so both follow the faster one unless they are this far apart. */
#define ALIKE_FACTOR 2
/* With varying lengths, the median of fewer calls would be that of a single draw. */
enum { FEWEST_VARYING_CALLS = 4 };

static uint32_t whole(double count, double least) {
    return (uint32_t)fmin(fmax(round(count), least), RB_MOST_CALLS);
}

struct rb_pilot rb_pilot_of(const double *calls_s, size_t count, double between_s) {
    const double steady_s = rb_median(calls_s + count / 2, count - count / 2);
    uint32_t settling_calls = 0;
    while (calls_s[settling_calls] > STEADY_FACTOR * steady_s)
        settling_calls++;
    return (struct rb_pilot){steady_s + between_s, settling_calls};
}

static struct rb_plan round_of(double call_s, uint32_t settling_calls, struct rb_plan_needs needs) {
    const double settling = fmin(settling_calls, floor(MOST_WARM_UP_SECONDS / call_s));
    /* A round that pays for a warm-up times about as many calls, or most of it would be wasted. */
    const double fewest_calls =
        needs.varying_lengths ? FEWEST_VARYING_CALLS : CLAMP(settling, 1, FEWEST_SETTLING_CALLS);
    return (struct rb_plan){
        .warm_up_calls = needs.cold ? 0 : whole(ROUND_SECONDS / 2 / call_s, settling),
        .calls = whole(ROUND_SECONDS / call_s, fewest_calls),
    };
}

struct rb_plan rb_plan_for(struct rb_pilot own, const struct rb_pilot *all, size_t count,
                           struct rb_plan_needs needs) {
    double fastest_s = INFINITY, slowest_s = 0;
    uint32_t settling_calls = FEWEST_SETTLING_CALLS;
    for (size_t i = 0; i < count; i++) {
        fastest_s = fmin(fastest_s, all[i].call_s);
        slowest_s = fmax(slowest_s, all[i].call_s);
        settling_calls = MAX(settling_calls, all[i].settling_calls);
    }
    double call_s = needs.compares ? fmax(fastest_s, own.call_s / ALIKE_FACTOR) : own.call_s;
    /* Each call draws its own lengths, so implementations do the same work only if they all make
     * the same number of calls. */
    if (needs.varying_lengths)
        call_s = slowest_s;

    struct rb_plan plan = round_of(call_s, settling_calls, needs);
    /* A far slower implementation must not multiply the time that a launch takes. */
    const struct rb_plan slowest = round_of(slowest_s, settling_calls, needs);
    const double round_s = (slowest.warm_up_calls + slowest.calls) * slowest_s;
    plan.rounds = whole(LAUNCH_SECONDS / fmax(round_s, ROUND_SECONDS), FEWEST_ROUNDS);

    const double long_calls = needs.long_run_s / call_s;
    plan.long_calls = whole(CLAMP(WANTED_LONG_CALLS, long_calls, 2 * long_calls), 1);
    /* A ratio needs both sides to see the same drift in the machine's speed, so only a comparison
     * cuts its long runs into alternating turns. */
    const double run_s =
        CLAMP(WANTED_LONG_CALLS * slowest_s, needs.long_run_s, 2 * needs.long_run_s);
    const double turn_s = (1 + TURN_OVER_WARM_UP * slowest.warm_up_calls) * slowest_s;
    plan.long_turns = needs.compares ? whole(run_s / fmax(turn_s, LONG_TURN_SECONDS), 1) : 1;
    return plan;
}
