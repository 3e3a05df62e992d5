#include "timing/sharing.h"

#include <math.h>

#include "base/statistics.h"
#include "timing/metronome.h"

struct calls {
    size_t count;
    double seconds[2][RB_MOST_CALLS];
};

/* In random order. Gives the side that was first. */
static size_t resume_both(struct rb_contender pair[2]) {
    const size_t first = (size_t)g_random_int_range(0, 2);
    for (size_t turn = 0; turn < 2; turn++)
        rb_process_resume(&pair[first ^ turn].sessions->process);
    return first;
}

/* At once, since the one that moved last would be up to 1% faster. */
void rb_move_both_to_huge_pages(struct rb_contender pair[2]) {
    const size_t first = resume_both(pair);
    for (size_t turn = 0; turn < 2; turn++)
        rb_session_begin_move(pair[first ^ turn].sessions);
    for (size_t side = 0; side < 2; side++) {
        rb_session *session = pair[side].sessions;
        if (rb_contender_expect(&pair[side], session, rb_session_finish_move(session)))
            rb_process_pause(&session->process);
    }
}

static bool collect(struct rb_contender *contender, double *seconds, size_t count) {
    rb_session *session = contender->sessions;
    struct rb_round_totals totals;
    struct rb_call_time times[RB_MOST_CALLS];
    if (!rb_contender_expect(contender, session, rb_session_finish_round(session, &totals, times)))
        return false;
    rb_process_pause(&session->process);
    for (size_t i = 0; i < count; i++)
        seconds[i] = times[i].total_s;
    /* Both sides' calls span the same time, so rank pairs them better than order does. */
    rb_sort(seconds, count);
    return true;
}

static bool run_together(struct rb_contender pair[2], const struct rb_round *round,
                         struct calls *calls) {
    const size_t first = resume_both(pair);
    for (size_t turn = 0; turn < 2; turn++)
        rb_session_begin_round(pair[first ^ turn].sessions, round);
    calls->count = round->calls;
    bool ran = true;
    for (size_t turn = 0; turn < 2; turn++)
        ran &= collect(&pair[first ^ turn], calls->seconds[first ^ turn], calls->count);
    return ran;
}

static double median_call(const struct calls *calls, size_t side) {
    return rb_median(calls->seconds[side], calls->count);
}

static double faster_median(const struct calls *calls) {
    return fmin(median_call(calls, 0), median_call(calls, 1));
}

double rb_try_out_sharing(struct rb_contender pair[2], const struct rb_round *round) {
    struct calls calls;
    return run_together(pair, round, &calls) ? faster_median(&calls) : 0;
}

/* Against the rounds that the sides had alone in this launch. */
static double slowdown_of(const struct calls *calls, const struct rb_contender pair[2]) {
    double product = 1, sides = 0;
    for (size_t side = 0; side < 2; side++) {
        if (!rb_contender_has_had_round(&pair[side]))
            continue;
        product *= median_call(calls, side) / rb_contender_last_round(&pair[side]);
        sides++;
    }
    return pow(product, 1 / sides);
}

/* Each side waits as long for what the other has put out of the caches, which would dilute a
 * difference between them. The floor is for a call that was spared the wait. */
static void take_off_common_wait(struct calls *calls, double slowdown) {
    const double wait = faster_median(calls) * (1 - 1 / slowdown);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < calls->count; i++) {
            double *seconds = &calls->seconds[side][i];
            *seconds = fmax(*seconds - wait, *seconds / (slowdown * slowdown));
        }
    }
}

static void add_samples(struct rb_contender pair[2], struct calls *calls, size_t lengthening,
                        double slowdown) {
    take_off_common_wait(calls, fmax(slowdown, 1));
    /* What is left is the machine's change between the rounds, which a ratio does not feel. */
    const double drift = slowdown_of(calls, pair);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < calls->count; i += lengthening) {
            const double sample = rb_mean(&calls->seconds[side][i], lengthening) / drift;
            g_array_append_val(pair[side].series[RB_SERIES_SHARED], sample);
        }
    }
}

void rb_share_round(struct rb_contender pair[2], struct rb_round round, size_t lengthening,
                    enum rb_pace pace, struct rb_pace_history *seen) {
    round.most_calls = round.calls = lengthening * round.calls;
    G_GNUC_UNUSED g_autoptr(rb_metronome) metronome =
        pace == RB_BRISK ? rb_metronome_start(pair[0].sessions->cpus[0]) : NULL;
    struct calls calls;
    if (!run_together(pair, &round, &calls))
        return;
    const double slowdown = slowdown_of(&calls, pair);
    g_array_append_val(seen->slowdowns, slowdown);
    if (pace == RB_BRISK && !rb_bears_brisk_rounds(seen))
        return;
    add_samples(pair, &calls, lengthening, rb_usual_slowdown(seen));
    const double log_ratio = log(median_call(&calls, 1) / median_call(&calls, 0));
    g_array_append_val(seen->log_ratios, log_ratio);
}
