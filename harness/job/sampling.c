/* The loop that takes launches and long runs until there is a verdict or the budget is spent. */
#include "job/sampling.h"

#include "verdict/verdict.h"

#define DEFAULT_SECONDS 120
/* The default budget stretches to this many launches, or a long call could never get a verdict. */
enum { FEWEST_DEFAULT_LAUNCHES = 12, FEWEST_LAUNCHES = 2 };

static bool is_spent(struct rb_budget budget, size_t samples, double seconds) {
    if (budget.seconds > 0)
        return samples >= FEWEST_LAUNCHES && seconds > budget.seconds;
    if (budget.launches > 0)
        return samples >= budget.launches;
    return samples >= FEWEST_DEFAULT_LAUNCHES && seconds > DEFAULT_SECONDS;
}

bool rb_sample_to_verdict(const struct rb_sampling_hooks *hooks, struct rb_budget budget,
                          struct rb_comparison_record *comparison) {
    void *const context = hooks->context;
    const double start = hooks->now(context);
    comparison->first_look = RB_FIRST_LOOK;
    if (!hooks->take(context, RB_FROM_LONG_RUNS))
        return false;

    for (size_t launches = 1;; launches++) {
        if (!hooks->take(context, RB_FROM_LAUNCHES))
            return false;
        const bool is_last = is_spent(budget, launches, hooks->now(context) - start);
        if (!is_last && !rb_is_look(comparison, launches))
            continue;
        hooks->judge(context, comparison);
        if (is_last || !rb_needs_more(comparison, RB_FROM_LAUNCHES))
            break;
    }

    /* A suspicion is followed up whatever the budget, so that a stall is never left to pass. */
    for (size_t runs = 2; rb_needs_more(comparison, RB_FROM_LONG_RUNS); runs++) {
        if (!hooks->take(context, RB_FROM_LONG_RUNS))
            return false;
        const bool is_last =
            runs >= RB_RUNS_TO_CONFIRM && is_spent(budget, runs, hooks->now(context) - start);
        if (is_last || runs <= RB_RUNS_TO_CONFIRM || rb_is_look(comparison, runs))
            hooks->judge(context, comparison);
        if (is_last)
            break;
    }
    return true;
}
