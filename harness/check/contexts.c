/* Checks a kernel that claims to be concurrent: two contexts at once, and hooks from any thread. */
#include "check/checks.h"

enum { FIRST, SECOND, BOTH };
/* A race needs hooks that last long enough to overlap, and more than one chance. */
enum { CALLS_OF_A_CASE = 2, CALLS_OF_A_ROUND = 16, ROUNDS = 8 };

/* Two contexts in one worker, each with the step that it has loaded. */
struct pair {
    struct rb_trial *trial;
    rb_session *sessions[BOTH];
    rb_dataset *loaded[BOTH];
    bool declined;
};

static struct rb_trial *turn_to(const struct pair *pair, size_t which) {
    pair->trial->session = pair->sessions[which];
    pair->trial->loaded = pair->loaded[which];
    return pair->trial;
}

static bool load_both(struct pair *pair, const struct rb_check_step *second) {
    const struct rb_check_step steps[BOTH] = {rb_plain_step(pair->trial, second->doing), *second};
    pair->declined = false;
    for (size_t which = FIRST; which < BOTH && !pair->declined; which++) {
        if (!rb_trial_load(turn_to(pair, which), &steps[which], &pair->declined))
            return false;
        pair->loaded[which] = pair->trial->loaded;
    }
    return true;
}

static size_t passes_of(const struct rb_trial *trial) {
    return trial->c.problem.pass == RB_TRAIN ? 2 : 1;
}

static const enum rb_kind outputs_of_pass[] = {RB_KIND_OUTPUT, RB_KIND_BACKWARD_OUTPUT};

/* Alternates the contexts, so that every hook of one comes between two hooks of the other. */
static bool call_by_turns(struct pair *pair, const struct rb_check_step *second) {
    if (!load_both(pair, second))
        return false;
    for (size_t pass = 0; pass < passes_of(pair->trial) && !pair->declined; pass++)
        for (size_t which = FIRST; which < BOTH; which++)
            if (!rb_trial_call(turn_to(pair, which), outputs_of_pass[pass]) ||
                !rb_trial_judge(pair->trial, outputs_of_pass[pass]))
                return false;
    return true;
}

/* Only the last call of each is seen, and at least one of those two ran beside the other context.
 */
static bool call_together(struct pair *pair, const struct rb_check_step *second, size_t calls) {
    struct rb_trial *trial = pair->trial;
    if (!load_both(pair, second))
        return false;
    if (pair->declined)
        return true;
    rb_workers_spread(pair->sessions[FIRST]);
    rb_workers_hold_cpus(trial->workers, BOTH);
    if (!rb_trial_expect(turn_to(pair, FIRST),
                         rb_session_together(pair->sessions[FIRST], pair->sessions[SECOND], calls)))
        return false;
    for (size_t pass = 0; pass < passes_of(trial); pass++)
        for (size_t which = FIRST; which < BOTH; which++)
            if (!rb_trial_judge(turn_to(pair, which), outputs_of_pass[pass]))
                return false;
    return true;
}

static bool outlive(struct pair *pair, size_t closed, const struct rb_check_step *step) {
    return rb_trial_close(turn_to(pair, closed), NULL) &&
           rb_trial_step(turn_to(pair, closed == FIRST ? SECOND : FIRST), step);
}

static bool race(struct pair *pair, int rounds, size_t calls) {
    struct rb_check_step second =
        rb_plain_step(pair->trial, "beside a second context with other weights");
    second.recipe.weights_draw = 1;
    if (!call_by_turns(pair, &second))
        return false;
    second.doing = "with a second context running at the same time";
    for (int round = 0; round < rounds; round++)
        if (!call_together(pair, &second, calls))
            return false;
    return true;
}

static bool race_once(struct pair *pair) {
    pair->sessions[SECOND]->on_other_thread = true;
    return race(pair, 1, CALLS_OF_A_CASE) && rb_trial_close(turn_to(pair, SECOND), NULL);
}

static bool race_and_outlive(struct pair *pair) {
    struct rb_trial *trial = pair->trial;
    if (!race(pair, rb_trial_wants_teams(trial) ? ROUNDS : 2, CALLS_OF_A_ROUND))
        return false;
    /* Equal weights may share one copy, and a larger plan may move a shared buffer. */
    const struct rb_problem *p = &trial->c.problem;
    struct rb_check_step second = {.doing = "beside a second context with one more row",
                                   .c = rb_resized(trial->c, p->seq, p->batch + 1)};
    if (!call_by_turns(pair, &second))
        return false;
    second.doing = "after the context beside it was closed";
    const struct rb_check_step first = rb_plain_step(trial, second.doing);
    return outlive(pair, FIRST, &second) && call_by_turns(pair, &second) &&
           outlive(pair, SECOND, &first);
}

/* Opens both contexts afresh, so that their weights have the same version. */
static bool with_two_contexts(struct rb_trial *trial, bool (*check_pair)(struct pair *)) {
    rb_session *host = trial->session;
    if (!rb_trial_close(trial, NULL))
        return false;
    rb_session beside = rb_session_beside(host, trial->workers->second_arena);
    struct pair pair = {trial, {host, &beside}};
    const bool passed = check_pair(&pair);
    trial->session = host;
    trial->loaded = NULL; /* A dump of one context's tensors would not replay the failure. */
    rb_session_end(&beside);
    rb_arena_reset(beside.arena);
    return passed && rb_trial_close(trial, NULL);
}

static bool check_other_threads(struct rb_trial *trial) {
    rb_session *session = trial->session;
    struct rb_check_step step = rb_plain_step(trial, "with each hook on a thread of its own");
    session->on_other_thread = true;
    bool passed = rb_trial_step(trial, &step);
    step.recipe.inputs_draw = 1;
    passed = passed && rb_trial_step(trial, &step) && rb_trial_close(trial, NULL);
    session->on_other_thread = false;
    return passed;
}

static bool share_briefly(struct rb_trial *trial) {
    return with_two_contexts(trial, race_once);
}

static bool share_at_length(struct rb_trial *trial) {
    if (!check_other_threads(trial) || !with_two_contexts(trial, race_and_outlive))
        return false;
    /* Contexts may share a pool of threads too. */
    if (trial->threads > 1 || !rb_trial_wants_teams(trial))
        return true;
    rb_trial_use_threads(trial, 2);
    return check_other_threads(trial) && with_two_contexts(trial, race_and_outlive);
}

static bool if_concurrent(const struct rb_trial *trial, const char **note) {
    *note = "the plugin does not claim RB_FEATURE_CONCURRENT";
    return (trial->plugin->features & RB_FEATURE_CONCURRENT) != 0;
}

const struct rb_check rb_contexts_check = {"contexts",
                                           "two contexts at once, and hooks from other threads",
                                           share_briefly,
                                           {{share_at_length, rb_team_form, true}},
                                           .applies = if_concurrent};
