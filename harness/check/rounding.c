#include "check/rounding.h"

#include "arena/verify.h"

/* In half ulps of 1. Honest kernels stay near 0.1; one that truncates has 0.7 or more. */
#define MOST_GAIN 0.3
/* Likewise: the most RMS error that rounding the factors usually gives. */
#define USUAL_ERROR 2

enum { PROBE_WIDTH = 64, PROBE_STEPS = 16, CANCELLING_EXPONENT = 6, SUBNORMAL_EXPONENT = -13 };

/* One layer with enough outputs for their errors to average out, and no option. Clipped values
 * would all round the same way. */
static struct rb_case probe_for(struct rb_case c) {
    struct rb_case probe = rb_resized(rb_case_like(&c.problem, RB_KEY_BIT(RB_KEY_WEIGHT_BITS)),
                                      PROBE_STEPS, PROBE_STEPS);
    probe.problem.input = probe.problem.hidden = PROBE_WIDTH;
    return probe;
}

/* On values that the precision holds, so that only the kernel's own roundings count. */
static struct rb_step exact_step(const struct rb_trial *trial, const char *doing) {
    struct rb_step step = rb_plain_step(trial, doing);
    step.c.data = RB_DATA_NORMAL;
    step.c.problem.pass = RB_INFER;
    step.c.problem.layers = 1;
    if (step.c.problem.dtype == RB_F32)
        step.recipe.held_by = rb_trial_precision(trial)->dtype;
    return step;
}

static bool has_no_gain(struct rb_trial *trial, enum rb_role role) {
    if (!rb_has_role(&trial->c.problem, role))
        return true;
    const double gain = rb_arena_errors(trial->session->arena, trial->loaded, role).gain;
    const double most = MOST_GAIN * rb_trial_precision(trial)->unit;
    return fabs(gain) <= most ||
           rb_fail(&trial->failure, RB_CAUSE_WRONG,
                   "%s is too %s throughout, by %.2g of itself, and rounding to nearest stays "
                   "within %.2g: suspect truncation, or a coarse activation",
                   rb_role_facts(role).name, gain > 0 ? "large" : "small", fabs(gain), most);
}

static bool has_no_bias(struct rb_trial *trial) {
    g_autofree char *id = rb_case_id(&trial->c);
    const struct rb_step step = exact_step(trial, rb_intern_printf("on %s", id));
    const size_t calls_before = trial->calls;
    return rb_trial_step(trial, &step) && (trial->calls == calls_before ||
                                           (has_no_gain(trial, RB_Y) && has_no_gain(trial, RB_CN)));
}

static bool sums_are_wide(struct rb_trial *trial) {
    struct rb_step step =
        exact_step(trial, "with large products that cancel, which takes fp32 sums");
    step.recipe.edit = (struct rb_edit){RB_CANCEL_INPUTS, CANCELLING_EXPONENT};
    return rb_trial_step(trial, &step);
}

static bool keeps_subnormals(struct rb_trial *trial) {
    const rb_role_set biases = RB_ROLE_BIT(RB_BIAS_IH) | RB_ROLE_BIT(RB_BIAS_HH);
    const rb_role_set inputs = RB_ROLE_BIT(RB_X) | RB_ROLE_BIT(RB_H0) | RB_ROLE_BIT(RB_C0);
    struct rb_step in = exact_step(trial, "with subnormal x, and weights as much larger");
    struct rb_step out = exact_step(trial, "with inputs and biases so small that y is subnormal");
    in.recipe.edit = (struct rb_edit){RB_SCALE_INPUT, SUBNORMAL_EXPONENT};
    out.recipe.edit = (struct rb_edit){RB_SCALE_ROLES, SUBNORMAL_EXPONENT, inputs | biases};
    return rb_trial_step(trial, &in) && rb_trial_step(trial, &out);
}

/* With one layer, every state is known exactly, and so the limit is half a level. */
static bool quantizes_exactly(struct rb_trial *trial) {
    struct rb_step one = exact_step(trial, "with one layer");
    struct rb_step clipping = exact_step(trial, "with one layer, and a scale at which h clips");
    clipping.recipe.clipping = true;
    return rb_trial_step(trial, &one) && rb_trial_step(trial, &clipping);
}

static bool check_case(struct rb_trial *trial) {
    const enum rb_dtype dtype = trial->c.problem.dtype;
    if (dtype == RB_I8)
        return quantizes_exactly(trial);
    return sums_are_wide(trial) && (dtype != RB_F16 || keeps_subnormals(trial));
}

static bool check_probe(struct rb_trial *trial) {
    return (trial->c.problem.dtype == RB_I8 || has_no_bias(trial)) && check_case(trial);
}

bool rb_check_rounding(struct rb_trial *trial) {
    return check_case(trial) && rb_trial_once(trial, "probe", probe_for(trial->c), check_probe);
}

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
