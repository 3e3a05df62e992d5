#include "check/threads.h"

#include "model/sizes.h"

/* A large case gets as many teams at its own size as this pays for, but one up to the second. */
#define TEAMS_COST 5e8
#define MOST_TEAM_COST 1.5e9

#define TINY_STEP_FLOPS 1e4
enum { MOST_TINY_STEPS = 140 };

/* Larger teams end after use, or idle threads would add up. */
enum { MOST_KEPT_THREADS = 16 };
enum { MOST_CALLS = 4 };

/* In the order in which large cases give them up, last first. */
static const uint32_t teams[] = {8, 3, 16, 4, 7, 33, 65};

static const uint32_t small_teams[] = {3, 4, 8};

/* Work that is worth a large team, and still cheap, also meets these: sizes that no grid of tiles
 * divides evenly, and sizes past a table of partial sums. */
#define AWKWARD_TEAMS_COST 4e8
static const uint32_t awkward_teams[] = {5, 7, 12, 16};

static const char *on_threads(uint32_t threads) {
    return rb_intern_printf("on %u thread%s", threads, threads > 1 ? "s" : "");
}

static bool leave_team(struct rb_trial *trial) {
    if (!rb_trial_close(trial, NULL))
        return false;
    if (trial->session->threads > MAX(MOST_KEPT_THREADS, trial->threads))
        rb_session_end(trial->session);
    return true;
}

/* A race needs more than one chance, and a threaded path may have caches of its own. */
static bool call_on(struct rb_trial *trial, struct rb_case c, uint32_t threads, unsigned calls) {
    rb_trial_use_threads(trial, threads);
    for (unsigned call = 0; call < calls; call++) {
        struct rb_step step = {.c = c, .doing = on_threads(threads)};
        if (call == 0) {
            /* A last share that is rounded up runs over the end. */
            step.arrangement.placement = threads == 2 ? RB_PLACE_AT_END : RB_PLACE_ALIGNED;
        } else if (call == 1) {
            step.doing = rb_intern_printf("%s, with new weights", step.doing);
            step.recipe.weights_draw = 1;
        } else if (call == 2 && rb_trial_wants_teams(trial)) {
            step.doing = rb_intern_printf("%s, with one more row", step.doing);
            step.c = rb_resized(c, c.problem.seq, c.problem.batch + 1);
        } else if (call == 2) {
            step.doing = rb_intern_printf("%s, on new inputs", step.doing);
            step.recipe.inputs_draw = 1;
        }
        if (!rb_trial_step(trial, &step))
            return false;
    }
    return leave_team(trial);
}

/* Threads that sleep at every barrier take far longer over a tiny step than one thread does. */
static struct rb_case without_idle_steps(struct rb_case c) {
    const struct rb_problem *p = &c.problem;
    const size_t most = MAX(MOST_TINY_STEPS / (p->layers * rb_directions(p)), 2);
    const bool tiny = rb_flops(p, p->batch) < TINY_STEP_FLOPS * (double)p->layers;
    return tiny ? rb_resized(c, MIN(p->seq, most), p->batch) : c;
}

static bool check_briefly(struct rb_trial *trial) {
    const struct rb_case c = without_idle_steps(trial->c);
    if (!rb_trial_close(trial, NULL))
        return false;
    const bool done_by_values = trial->threads == 2 && (trial->settings.checks & RB_VALUES_ONLY);
    if (!done_by_values && !call_on(trial, c, 2, 1))
        return false;
    const double cost = rb_call_cost(&c.problem);
    if (cost < RB_SPARE_COST)
        return call_on(trial, c, small_teams[rb_trial_pick(trial, G_N_ELEMENTS(small_teams))], 1);
    if (cost > MOST_TEAM_COST)
        return true;
    const size_t count = (size_t)CLAMP(TEAMS_COST / cost, 1, 2);
    for (size_t i = 0; i < count; i++)
        if (!call_on(trial, c, teams[i], 1))
            return false;
    for (size_t i = 0; cost < AWKWARD_TEAMS_COST && i < G_N_ELEMENTS(awkward_teams); i++)
        if (rb_trial_wants_teams(trial) && !call_on(trial, c, awkward_teams[i], 1))
            return false;
    return true;
}

bool rb_check_threads(struct rb_trial *trial) {
    if (trial->brief)
        return check_briefly(trial);
    if (trial->threads > 1 && !call_on(trial, trial->c, 1, 1))
        return false;
    if (!call_on(trial, trial->c, 2, MOST_CALLS))
        return false;
    if (!rb_trial_wants_teams(trial))
        return call_on(trial, trial->c, 3, 1) &&
               call_on(trial, trial->c, rb_trial_pick(trial, 2) == 0 ? 4 : 8, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(teams); i++)
        if (!call_on(trial, trial->c, teams[i], teams[i] <= teams[0] ? MOST_CALLS : 1))
            return false;
    return true;
}
