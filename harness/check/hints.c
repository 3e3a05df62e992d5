/* Tells a user which setting would explain a kernel's errors. */
#include "check/hints.h"

#include "arena/verify.h"

/* In half ulps of 1: the most RMS error that rounding the factors usually gives. */
#define USUAL_ERROR 2

void rb_suggest_math(struct rb_trial *trial) {
    const rb_dataset *data = trial->loaded;
    const struct rb_precision *own = rb_trial_precision(trial);
    if (data->c.problem.dtype != RB_F32 ||
        rb_slot_at(data->slots, trial->judgement.worst.slot)->kind != RB_KIND_OUTPUT)
        return;
    struct rb_tolerances rule = rb_tolerances_for(trial->plugin, &trial->settings.tolerances);
    for (size_t i = 0; rb_math_at(i) != NULL; i++) {
        const struct rb_precision *math = rb_math_at(i);
        struct rb_judgement judgement = {0};
        rule.math = math->math;
        /* Its limits may pass a coarser format on this case, and then not on others. */
        const bool is_too_fine =
            rb_math_at(i + 1) != NULL && trial->errors.rms > USUAL_ERROR * math->unit;
        if ((own != NULL && math <= own) || is_too_fine ||
            !rb_verify(trial->session->arena, trial->loaded, RB_KIND_OUTPUT, &rule, &judgement,
                       &(struct rb_failure){0}) ||
            rb_judgement_is_vacuous(&judgement))
            continue;
        trial->failure.error.message = rb_intern_printf(
            "%s. Rounding to %s inside would explain this; if it is meant to, give --math %s:%s",
            trial->failure.error.message, math->name, trial->plugin->label, math->name);
        return;
    }
}
