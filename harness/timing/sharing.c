#include "timing/sharing.h"

#include <math.h>

#include "base/statistics.h"
#include "timing/metronome.h"

/* Past this, short turns have cost a kernel the cache that its weights live in. */
#define MOST_BRISK_SLOWDOWN 1.6
/* Brisk rounds of equal sides seldom differ by more. */
#define NEAR_TIMES 1.05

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

/* Gives the usual one. */
static double note_slowdown(GArray *slowdowns, const struct calls *calls,
                            const struct rb_contender pair[2]) {
    const double slowdown = slowdown_of(calls, pair);
    g_array_append_val(slowdowns, slowdown);
    return rb_median((const double *)slowdowns->data, slowdowns->len);
}

static void add_samples(struct rb_contender pair[2], struct calls *calls, size_t lengthening,
                        double usual_slowdown) {
    take_off_common_wait(calls, fmax(usual_slowdown, 1));
    /* What is left is the machine's change between the rounds, which a ratio does not feel. */
    const double drift = slowdown_of(calls, pair);
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < calls->count; i += lengthening) {
            const double sample = rb_mean(&calls->seconds[side][i], lengthening) / drift;
            g_array_append_val(pair[side].series[RB_SERIES_SHARED], sample);
        }
    }
}

bool rb_share_round_briskly(struct rb_contender pair[2], const struct rb_schedule *schedule,
                            GArray *slowdowns) {
    G_GNUC_UNUSED g_autoptr(rb_metronome) metronome = rb_metronome_start(pair[0].sessions->cpus[0]);
    struct calls calls;
    if (!run_together(pair, &schedule->shared_round, &calls))
        return false;
    const double slowdown = note_slowdown(slowdowns, &calls, pair);
    if (slowdown > MOST_BRISK_SLOWDOWN)
        return false;
    /* It counts whatever it shows, or the samples would be picked by their outcome. */
    add_samples(pair, &calls, 1, slowdown);
    return fmax(median_call(&calls, 0), median_call(&calls, 1)) <
           NEAR_TIMES * faster_median(&calls);
}

void rb_share_round_gently(struct rb_contender pair[2], const struct rb_schedule *schedule,
                           bool is_lengthened, GArray *slowdowns) {
    const size_t lengthening = is_lengthened ? schedule->shared_lengthening : 1;
    struct rb_round round = schedule->shared_round;
    round.most_calls = round.calls = lengthening * round.calls;
    struct calls calls;
    if (run_together(pair, &round, &calls))
        add_samples(pair, &calls, lengthening, note_slowdown(slowdowns, &calls, pair));
}
