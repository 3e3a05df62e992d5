/* Times a small part of a call that missed its deadline, and repeats the call if that explains it.
 */
#include "check/slow_teams.h"

#include "check/trial.h"

/* The pilot run has this many times fewer steps, and rows. */
enum { PILOT_DIVISOR = 16 };
/* How much longer than predicted a call may take on a busy machine. */
#define NOISE_FACTOR 10

static double latest_call_seconds(const struct rb_trial *trial, const struct rb_step *step) {
    const rb_session *session = trial->session;
    return session->forward_s + (step->c.problem.pass == RB_TRAIN ? session->backward_s : 0);
}

/* 0 if the pilot run fails too. Without a smaller form to run, it is the deadline that was missed.
 */
static double predicted_seconds(struct rb_trial *trial, const struct rb_step *step,
                                rb_step_taker *take) {
    const struct rb_problem *p = &step->c.problem;
    const size_t seq = MAX(p->seq / PILOT_DIVISOR, 1), batch = MAX(p->batch / PILOT_DIVISOR, 1);
    const struct rb_step pilot = {.c = rb_resized(step->c, seq, batch), .unjudged = true};
    const size_t calls = trial->calls;
    /* The first call also starts the threads. */
    for (int call = 0; call < 2; call++)
        if (!take(trial, &pilot))
            return 0;
    if (trial->calls == calls)
        return trial->session->timeout;
    return latest_call_seconds(trial, step) * (double)(p->seq * p->batch) / (double)(seq * batch);
}

bool rb_passes_given_time(struct rb_trial *trial, const struct rb_step *step, rb_step_taker *take) {
    rb_session *session = trial->session;
    if (trial->failure.cause != RB_CAUSE_HANG || session->threads == 1)
        return false;
    const struct rb_failure hang = trial->failure;
    const double timeout = session->timeout;
    const double predicted = predicted_seconds(trial, step, take);
    if (NOISE_FACTOR * predicted > timeout) {
        session->timeout = NOISE_FACTOR * predicted;
        const bool passed = take(trial, step);
        session->timeout = timeout;
        /* A call that is quick the second time did hang the first. */
        if (!passed || NOISE_FACTOR * latest_call_seconds(trial, step) > timeout)
            return passed;
    }
    trial->failure = hang;
    trial->doing = step->doing;
    return false;
}
