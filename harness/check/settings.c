/* The default settings of the checks, and a timeout that scales with the case. */
#include "check/settings.h"

#include "model/sizes.h"

#define LEAST_TIMEOUT 20
#define SLOWEST_FLOPS_PER_S 1e8
/* An eager framework takes up to a fifth of this for a step, however small. */
#define SLOWEST_STEP_S 3e-3

struct rb_check_settings rb_default_check_settings(void) {
    return (struct rb_check_settings){.seed = 1,
                                      .checks = rb_check_bit(RB_CHECK_COUNT) - 1,
                                      .tolerances = rb_default_tolerances()};
}

double rb_timeout_for(const struct rb_check_settings *settings, const struct rb_problem *problem) {
    if (settings->timeout > 0)
        return settings->timeout;
    const double steps = (double)problem->seq * (double)(problem->layers * rb_directions(problem));
    return LEAST_TIMEOUT + rb_most_flops(problem) / SLOWEST_FLOPS_PER_S + steps * SLOWEST_STEP_S;
}

/* Emulated arithmetic is some tens of times slower, and all else some times. */
double rb_emulated_timeout_for(const struct rb_check_settings *settings,
                               const struct rb_problem *problem) {
    enum { LEAST_FACTOR = 3, WORK_FACTOR = 30 };
    const double native = rb_timeout_for(settings, problem);
    if (settings->timeout > 0)
        return native;
    return LEAST_FACTOR * LEAST_TIMEOUT + WORK_FACTOR * (native - LEAST_TIMEOUT);
}
