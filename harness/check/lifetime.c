#include "check/lifetime.h"

enum {
    JUDGED_CALLS = 1100, /* Later ones are judged only where a counter may wrap. */
    ROUND_NUMBER = 10000,
    MOST_CHANGES = 300, /* Of weights, of shape or of context: past a count of 8 bits. */
    SHAPES_PER_ROW = 20,
    /* Odd, so that data differs from that of a power of two calls before. */
    DRAWS = 3,
};

/* What a named check spends on a case that gives no lifetime. */
#define DEFAULT_COST 1e9

static size_t lifetime_of(const struct rb_trial *trial) {
    if (trial->c.lifetime != 0)
        return trial->c.lifetime;
    return (size_t)CLAMP(DEFAULT_COST / rb_call_cost(&trial->c.problem), DRAWS, JUDGED_CALLS);
}

static bool is_judged(size_t call, size_t last) {
    if (call <= JUDGED_CALLS || call == last)
        return true;
    for (size_t near = call - 2; near <= call + 2; near++)
        if ((near & (near - 1)) == 0 || near % ROUND_NUMBER == 0)
            return true;
    return false;
}

static bool keep_calling(struct rb_trial *trial, size_t calls) {
    struct rb_step step = rb_plain_step(trial, NULL);
    size_t skipped = 0;
    for (size_t call = 1; call <= calls; call++) {
        if (!is_judged(call, calls)) {
            skipped++;
            continue;
        }
        rb_session *session = trial->session;
        if (skipped > 0 && session->context.planned &&
            !rb_trial_expect(trial, rb_session_repeat(session, skipped)))
            return false;
        skipped = 0;
        step.doing = rb_intern_printf("in call %zu of one context", call);
        step.recipe.inputs_draw = (uint32_t)(call % DRAWS);
        if (!rb_trial_step(trial, &step))
            return false;
    }
    return rb_trial_close(trial, NULL);
}

static bool keep_changing_weights(struct rb_trial *trial, size_t changes, bool reopen) {
    struct rb_step step = rb_plain_step(trial, NULL);
    for (size_t change = 1; change <= changes; change++) {
        step.doing =
            rb_intern_printf(reopen ? "in context number %zu" : "with weights version %zu", change);
        step.recipe.weights_draw = (uint32_t)(change % DRAWS);
        if (!rb_trial_step(trial, &step) || (reopen && !rb_trial_close(trial, NULL)))
            return false;
    }
    return rb_trial_close(trial, NULL);
}

/* There and back, which meets both what a cache has kept and what it has dropped. */
static bool keep_planning(struct rb_trial *trial, size_t shapes) {
    const struct rb_case small = rb_narrowed(trial->c);
    for (size_t plan = 0; plan < 2 * shapes; plan++) {
        const size_t shape = plan < shapes ? plan : 2 * shapes - 1 - plan;
        const struct rb_case c =
            rb_resized(small, 1 + shape % SHAPES_PER_ROW, 1 + shape / SHAPES_PER_ROW);
        g_autofree char *id = rb_case_id(&c);
        if (!rb_trial_step_as(trial, c, rb_intern_printf("in plan %zu, of %s", plan + 1, id)))
            return false;
    }
    return rb_trial_close(trial, NULL);
}

bool rb_check_lifetime(struct rb_trial *trial) {
    const size_t calls = lifetime_of(trial), changes = MIN(calls, MOST_CHANGES);
    if (!keep_calling(trial, calls) ||
        !keep_changing_weights(trial, MIN(calls, JUDGED_CALLS), false) ||
        !keep_changing_weights(trial, changes, true) ||
        !keep_planning(trial, MIN(calls / 4, MOST_CHANGES)))
        return false;
    rb_trial_use_threads(trial, MAX(trial->threads, 2));
    return keep_calling(trial, changes);
}
