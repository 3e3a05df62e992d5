#include "check/contexts.h"

#include "model/sizes.h"

enum { FIRST, SECOND, BOTH };
enum { ROUNDS = 8, BRIEF_ROUNDS = 3, FEWEST_CALLS = 2, MOST_CALLS = 40 };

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

static bool load_both(struct pair *pair, const struct rb_step *second) {
    const struct rb_step steps[BOTH] = {rb_plain_step(pair->trial, second->doing), *second};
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

/* Every hook of one comes between two hooks of the other. */
static bool call_by_turns(struct pair *pair, const struct rb_step *second) {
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
static bool call_together(struct pair *pair, const struct rb_step *second) {
    struct rb_trial *trial = pair->trial;
    if (!load_both(pair, second))
        return false;
    if (pair->declined)
        return true;
    const size_t calls = (size_t)CLAMP(5 * RB_SPARE_COST / rb_call_cost(&trial->c.problem),
                                       FEWEST_CALLS, MOST_CALLS);
    rb_workers_spread(pair->sessions[FIRST]);
    rb_trial_hold_cpus(trial, BOTH);
    if (!rb_trial_expect(turn_to(pair, FIRST),
                         rb_session_together(pair->sessions[FIRST], pair->sessions[SECOND], calls)))
        return false;
    for (size_t pass = 0; pass < passes_of(trial); pass++)
        for (size_t which = FIRST; which < BOTH; which++)
            if (!rb_trial_judge(turn_to(pair, which), outputs_of_pass[pass]))
                return false;
    return true;
}

static bool outlive(struct pair *pair, size_t closed, const struct rb_step *step) {
    return rb_trial_close(turn_to(pair, closed), NULL) &&
           rb_trial_step(turn_to(pair, closed == FIRST ? SECOND : FIRST), step);
}

/* A race needs hooks that last long enough to overlap, and more than one chance. */
static int rounds_for(const struct rb_trial *trial) {
    if (!rb_trial_wants_teams(trial))
        return 1;
    if (!trial->brief)
        return ROUNDS;
    return rb_call_cost(&trial->c.problem) < RB_SPARE_COST ? BRIEF_ROUNDS : 1;
}

static bool check_pair(struct pair *pair) {
    struct rb_trial *trial = pair->trial;
    struct rb_step second = rb_plain_step(trial, "beside a second context with other weights");
    second.recipe.weights_draw = 1;
    if (!call_by_turns(pair, &second))
        return false;
    second.doing = "with a second context running at the same time";
    for (int round = 0; round < (rounds_for(trial)); round++)
        if (!call_together(pair, &second))
            return false;
    if (trial->brief)
        return rb_trial_close(turn_to(pair, SECOND), NULL);

    /* Equal weights may share one copy, and a larger plan may move a shared buffer. */
    const struct rb_problem *p = &trial->c.problem;
    second = (struct rb_step){.doing = "beside a second context with one more row",
                              .c = rb_resized(trial->c, p->seq, p->batch + 1)};
    if (!call_by_turns(pair, &second))
        return false;
    second.doing = "after the context beside it was closed";
    const struct rb_step first = rb_plain_step(trial, second.doing);
    return outlive(pair, FIRST, &second) && call_by_turns(pair, &second) &&
           outlive(pair, SECOND, &first);
}

/* Both start anew, so that their weights have the same version. */
static bool check_two_contexts(struct rb_trial *trial) {
    rb_session *host = trial->session;
    if (!rb_trial_close(trial, NULL))
        return false;
    rb_session beside = rb_session_beside(host, trial->workers->second_arena);
    beside.on_other_thread = trial->brief; /* Two questions for the price of one. */
    struct pair pair = {trial, {host, &beside}};
    const bool passed = check_pair(&pair);
    trial->session = host;
    trial->loaded = NULL; /* One context's tensors would not replay a failure. */
    rb_session_end(&beside);
    rb_arena_reset(beside.arena);
    return passed && rb_trial_close(trial, NULL);
}

static bool check_other_threads(struct rb_trial *trial) {
    rb_session *session = trial->session;
    struct rb_step step = rb_plain_step(trial, "with each hook on a thread of its own");
    session->on_other_thread = true;
    bool passed = rb_trial_step(trial, &step);
    step.recipe.inputs_draw = 1;
    passed = passed && rb_trial_step(trial, &step) && rb_trial_close(trial, NULL);
    session->on_other_thread = false;
    return passed;
}

bool rb_check_contexts(struct rb_trial *trial) {
    if (trial->brief)
        return check_two_contexts(trial);
    if (!check_other_threads(trial) || !check_two_contexts(trial))
        return false;
    /* Contexts may share a pool of threads too. */
    if (trial->threads > 1 || !rb_trial_wants_teams(trial))
        return true;
    rb_trial_use_threads(trial, 2);
    return check_other_threads(trial) && check_two_contexts(trial);
}
