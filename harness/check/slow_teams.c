/* Times small parts of a call that missed its deadline, to see whether that explains it. */
#include "check/slow_teams.h"

#include "check/trial.h"

/* Each pilot run has this many times the steps and rows of the one before. */
enum { GROWTH = 16, FIRST_DIVISOR = GROWTH * GROWTH * GROWTH };
/* A pilot run that takes this share of the deadline is long enough to predict from. */
#define TELLING_SHARE 0.005
/* How much longer than predicted a call may take on a busy machine. */
#define NOISE_FACTOR 10
/* On a team that the user did not ask for, a call of more deadlines than this is not worth making.
 * The pilot runs, which are judged, stand for it. */
#define MOST_DEADLINES 3

static double latest_call_seconds(const struct rb_trial *trial, const struct rb_check_step *step) {
    const rb_session *session = trial->session;
    return session->forward_s + (step->c.problem.pass == RB_TRAIN ? session->backward_s : 0);
}

/* Times a pilot run with two calls, since the first also starts the threads. NaN if one fails, and
 * 0 if the plugin declines. */
static double pilot_seconds(struct rb_trial *trial, const struct rb_check_step *pilot,
                            rb_step_taker *take) {
    const size_t calls = trial->calls;
    double least = INFINITY;
    for (int call = 0; call < 2; call++) {
        if (!take(trial, pilot))
            return NAN;
        least = fmin(least, latest_call_seconds(trial, pilot));
    }
    return trial->calls > calls ? least : 0;
}

/* Predicts the call's time from pilot runs. NaN if one of those fails too; the missed deadline if
 * there is no smaller form to run. */
static double predicted_seconds(struct rb_trial *trial, const struct rb_check_step *step,
                                rb_step_taker *take) {
    const struct rb_problem *p = &step->c.problem;
    const double timeout = trial->session->timeout;
    double predicted = timeout;
    for (size_t divisor = FIRST_DIVISOR; divisor > 1; divisor /= GROWTH) {
        const size_t seq = MAX(p->seq / divisor, 1), batch = MAX(p->batch / divisor, 1);
        const struct rb_check_step pilot = {.c = rb_resized(step->c, seq, batch)};
        const double seconds = pilot_seconds(trial, &pilot, take);
        if (seconds != 0)
            predicted = seconds * (double)(p->seq * p->batch) / (double)(seq * batch);
        if (isnan(seconds) || seconds > TELLING_SHARE * timeout)
            break;
    }
    return predicted;
}

bool rb_passes_given_time(struct rb_trial *trial, const struct rb_check_step *step,
                          rb_step_taker *take) {
    rb_session *session = trial->session;
    if (trial->failure.cause != RB_CAUSE_HANG || session->threads == 1)
        return false;
    const struct rb_failure hang = trial->failure;
    const double timeout = session->timeout;
    const double predicted = predicted_seconds(trial, step, take);
    const struct rb_problem *p = &step->c.problem;
    /* The prediction is too high if the team starts once for each step, whatever the rows. */
    const double at_least = predicted / (double)MIN(MIN(p->seq, p->batch), FIRST_DIVISOR);
    if (session->threads != trial->threads && at_least > MOST_DEADLINES * timeout) {
        trial->note = "on some thread counts a call was too slow, and a part of it was judged";
        return true;
    }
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
    trial->judgement = (struct rb_judgement){0};
    return false;
}
