/* Checks a kernel on teams of threads of many sizes, however few CPUs there are. */
#include "check/checks.h"
#include "model/sizes.h"

#define TINY_STEP_FLOPS 1e4
enum { MOST_TINY_STEPS = 140 };

/* Larger teams end after use, or idle threads would add up. */
enum { MOST_KEPT_THREADS = 16 };
enum { MOST_CALLS = 4 };

/* Sizes that no grid of tiles divides evenly, and sizes past a table of partial sums. */
static const uint32_t awkward_teams[] = {5, 7, 12, 16};
static const uint32_t largest_teams[] = {16, 33, 65};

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
        struct rb_check_step step = {.c = c, .doing = on_threads(threads)};
        if (call == 0) {
            /* If the last thread's share is rounded up, it runs over the end, so a guard page goes
             * there. */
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

static bool call_once_on_each(struct rb_trial *trial, struct rb_case c, const uint32_t *teams,
                              size_t count) {
    for (size_t i = 0; i < count; i++)
        if (teams[i] != trial->threads && !call_on(trial, c, teams[i], 1))
            return false;
    return true;
}

static bool call_on_teams(struct rb_trial *trial) {
    static const uint32_t teams[] = {1, 2, 3, 8};
    const struct rb_case c = without_idle_steps(trial->c);
    return call_once_on_each(trial, c, teams, G_N_ELEMENTS(teams)) &&
           (!rb_trial_wants_teams(trial) ||
            call_once_on_each(trial, c, awkward_teams, G_N_ELEMENTS(awkward_teams)));
}

static bool keep_calling_on_teams(struct rb_trial *trial) {
    static const uint32_t teams[] = {3, 7, 8};
    if (!call_on(trial, trial->c, 2, MOST_CALLS) || !call_on(trial, trial->c, 4, MOST_CALLS))
        return false;
    if (!rb_trial_wants_teams(trial))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(teams); i++)
        if (!call_on(trial, trial->c, teams[i], MOST_CALLS))
            return false;
    return call_once_on_each(trial, trial->c, largest_teams, G_N_ELEMENTS(largest_teams));
}

const struct rb_check rb_threads_check = {"threads",
                                          "1, 2 and 3 threads, and larger teams",
                                          call_on_teams,
                                          {{keep_calling_on_teams, rb_team_form, true}}};
