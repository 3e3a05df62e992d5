#include "job/budget.h"

#include <math.h>

#define USUAL_SECONDS 40
/* Proving a small regression takes many more launches than clearing an unchanged case. */
#define SUSPECT_SECONDS 120
/* One case that meets a spell of noise would otherwise waste the work on all the others. */
#define SPARE_SECONDS_PER_OTHER_CASE 10
enum { FEWEST_LAUNCHES = 2 };
/* The default stretches to this many, or a long call could never get a verdict. */
enum { FEWEST_DEFAULT_LAUNCHES = 12 };

struct rb_budget rb_budget_for(const rb_job *job, uint64_t comparisons) {
    return (struct rb_budget){
        .given_s = job->timing.budget,
        .most_launches = job->most_launches,
        .spare_s = SPARE_SECONDS_PER_OTHER_CASE * ((double)comparisons - 1),
    };
}

bool rb_budget_ends_at(const struct rb_budget *budget, size_t launches) {
    return budget->most_launches > 0 && launches >= budget->most_launches;
}

bool rb_budget_is_spent(const struct rb_budget *budget, bool is_suspect, size_t launches,
                        double seconds) {
    if (budget->given_s > 0)
        return launches >= FEWEST_LAUNCHES && seconds > budget->given_s;
    if (budget->most_launches > 0)
        return rb_budget_ends_at(budget, launches);
    const double allowed_s =
        is_suspect ? SUSPECT_SECONDS : fmin(USUAL_SECONDS + budget->spare_s, SUSPECT_SECONDS);
    return launches >= FEWEST_DEFAULT_LAUNCHES && seconds > allowed_s;
}

void rb_budget_charge(struct rb_budget *budget, double seconds) {
    budget->spare_s = fmax(budget->spare_s - fmax(seconds - USUAL_SECONDS, 0), 0);
}
