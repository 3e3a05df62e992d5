#include "timing/schedule.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* Short, so that the machine is the same for all implementations of a round. */
#define ROUND_SECONDS 0.003
/* A shared machine's speed changes every few milliseconds, so a ratio gains from more turns. */
enum { FINER_FOR_RATIO = 3 };
/* Weights as large as the last cache take several calls to settle in it. In a comparison both sides
 * are equally short of that, and more turns are worth more. */
#define MOST_WARM_SECONDS 0.1
#define MOST_COMPARED_WARM_SECONDS 0.03
/* A call this long hardly feels what the others left in the caches. */
#define LONG_CALL_SECONDS 0.1

/* An implementation's time in a launch. Short calls get more, to show a stall in one of many. */
#define LAUNCH_SECONDS 0.04
#define SHORT_CALL_SECONDS 3e-4
#define SHORT_CALL_IN_LONG_LAUNCH 1e-3
#define CALLS_TO_SHOW_STALLS 1000
enum { FEWEST_ROUNDS = 2, MOST_ROUNDS = 8, FEWEST_VARYING_CALLS = 4 };

/* Between longer calls, a shared machine's speed changes too much for turns to cancel it. */
#define SHARED_CALL_SECONDS 0.001
/* With more than a core's own caches hold, a process's luck with pages decides its speed. */
#define SHARED_BYTES (4 << 20)
/* A further call would be a large part of the launch. */
#define COSTLY_CALL_SECONDS 0.01
/* Calls that sharing slows by more are no longer the user's, and take turns unless costly. */
#define MOST_SLOWDOWN 1.3
#define SHARING_TRIAL_SECONDS 0.015
/* Most of a noisy case's scatter arises within its shared rounds, so further calls are worth more
 * than further set-ups. A round this long has averaged it out already. */
#define LONGEST_SHARED_SECONDS 0.25
enum { MOST_SHARED_LENGTHENING = 3 };

/* Sharing the caches slows two kernels equally only if they are alike. */
#define ALIKE_TIMES 2
#define ALIKE_SHARE 0.1
#define ALIKE_BYTES (256 << 10)
#define ALIKE_HUGE_PAGE_BYTES (4 << 20)

static bool are_near(int64_t a, int64_t b, double slack) {
    return (double)llabs(a - b) <= ALIKE_SHARE * (double)MAX(a, b) + slack;
}

static bool gain_from_sharing(const struct rb_try_out *a, const struct rb_try_out *b) {
    const bool are_large = MIN(a->held_bytes, b->held_bytes) > SHARED_BYTES;
    return fmin(a->call_s, b->call_s) > (are_large ? SHORT_CALL_SECONDS : SHARED_CALL_SECONDS);
}

static bool can_share_a_cpu(const struct rb_try_out *a, const struct rb_try_out *b) {
    return a->works_alone && b->works_alone &&
           fmax(a->call_s, b->call_s) < ALIKE_TIMES * fmin(a->call_s, b->call_s) &&
           are_near(a->held_bytes, b->held_bytes, ALIKE_BYTES) &&
           are_near(a->huge_page_bytes, b->huge_page_bytes, ALIKE_HUGE_PAGE_BYTES);
}

static double launch_seconds(double call_s, double short_call_s) {
    const double shortness = fmin(short_call_s / call_s, 1);
    return fmax(LAUNCH_SECONDS, CALLS_TO_SHOW_STALLS * call_s * pow(shortness, 3));
}

static struct rb_round round_of(double seconds, double call_s, struct rb_schedule_needs needs) {
    const double warm_s = needs.compares ? MOST_COMPARED_WARM_SECONDS : MOST_WARM_SECONDS;
    struct rb_round round = {
        .most_warm_seconds = call_s > LONG_CALL_SECONDS || needs.cold ? 0 : warm_s,
        .seconds = seconds,
        .calls = 1,
        .most_calls = RB_MOST_CALLS,
        .cold = needs.cold,
    };
    /* Times compare only if they are of the same lengths, and so of as many calls. */
    if (needs.varying_lengths)
        round.calls = round.most_calls =
            (size_t)CLAMP(seconds / call_s, FEWEST_VARYING_CALLS, RB_MOST_CALLS);
    return round;
}

static struct rb_round shared_round_of(double seconds, double call_s) {
    const size_t calls = (size_t)ceil(seconds / call_s);
    return (struct rb_round){.calls = calls, .most_calls = calls, .shares_cpu = true};
}

static uint32_t lengthening_of(const struct rb_round *round, double call_s) {
    const double room = LONGEST_SHARED_SECONDS / ((double)round->calls * call_s);
    return (uint32_t)CLAMP(room, 1, MOST_SHARED_LENGTHENING);
}

struct rb_schedule rb_schedule_for(const struct rb_try_out *try_outs, size_t count,
                                   struct rb_schedule_needs needs) {
    double call_s = INFINITY, slowest_s = 0;
    for (size_t i = 0; i < count; i++) {
        call_s = fmin(call_s, try_outs[i].call_s);
        slowest_s = fmax(slowest_s, try_outs[i].call_s);
    }
    const bool compares_on_one_cpu = needs.compares && !needs.on_several_cpus;
    const double fineness = compares_on_one_cpu ? FINER_FOR_RATIO : 1;
    const double brief_s = ROUND_SECONDS / fineness, most_rounds = MOST_ROUNDS * fineness;
    /* A far slower implementation must not multiply the time that a launch takes. */
    const double launch_s = launch_seconds(call_s, SHORT_CALL_SECONDS);
    const double turns =
        launch_s / fmax(brief_s, (needs.varying_lengths ? FEWEST_VARYING_CALLS : 1) * slowest_s);
    const double round_s = brief_s * fmax(turns / most_rounds, 1);
    const double lengthening = launch_seconds(call_s, SHORT_CALL_IN_LONG_LAUNCH) / launch_s;
    struct rb_schedule schedule = {
        .rounds =
            call_s > LONG_CALL_SECONDS ? 1 : (uint32_t)CLAMP(turns, FEWEST_ROUNDS, most_rounds),
        .round = round_of(round_s, call_s, needs),
        .brief_round = round_of(brief_s, call_s, needs),
        .long_round = round_of(round_s * lengthening, call_s, needs),
        .verifies_every_launch = call_s < COSTLY_CALL_SECONDS,
    };
    if (compares_on_one_cpu && !needs.cold && count == 2 &&
        needs.shared_call_s < MOST_SLOWDOWN * call_s &&
        gain_from_sharing(&try_outs[0], &try_outs[1]) &&
        can_share_a_cpu(&try_outs[0], &try_outs[1])) {
        schedule.shared_round = shared_round_of(launch_s, call_s);
        schedule.shared_lengthening = lengthening_of(&schedule.shared_round, call_s);
        schedule.rounds = 1;
        schedule.round = round_of(ROUND_SECONDS, call_s, needs);
        if (call_s > COSTLY_CALL_SECONDS)
            schedule.round.most_warm_seconds = 0;
        else
            schedule.sharing_trial = shared_round_of(SHARING_TRIAL_SECONDS, call_s);
        schedule.brief_round = schedule.long_round = schedule.round;
        schedule.one_takes_round = call_s > COSTLY_CALL_SECONDS;
    }
    return schedule;
}
