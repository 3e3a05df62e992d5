/* Holds a kernel's own tanh, sigmoid and cell limit to what it declares. A limit on each output has
 * to allow for all of its activations at once, and so would pass one that is several times off. */
#include "check/checks.h"
#include "check/probe.h"
#include "model/cells.h"
#include "model/sizes.h"

/* Not every type can hold a c above this. */
#define MOST_READABLE_LIMIT 0x1p14F
/* A kernel of fixed sizes gets fewer inputs for each unit, where each call is large. */
#define MOST_FLOPS 1e9

/* 47 units leave a tail after vectors of 4, 8, 16 and 32. */
enum { TAILED_HIDDEN = 47, WHOLE_HIDDEN = 64, FORM_INPUT = 16, VECTOR = 16 };
enum { FEW_INPUTS = 2, MANY_INPUTS = 128 };

static struct rb_case probe_form(struct rb_case c) {
    struct rb_case form = rb_resized(rb_case_like(&c.problem, rb_keys_about(RB_ABOUT_TYPE)), 1, 1);
    struct rb_problem *p = &form.problem;
    rb_copy_keys(p, &(struct rb_problem){0}, rb_keys_about(RB_ABOUT_ACTIVATIONS));
    p->common_proj_scale = false;
    p->input = FORM_INPUT;
    p->hidden = c.problem.hidden % VECTOR == 0 ? WHOLE_HIDDEN : TAILED_HIDDEN;
    return form;
}

static bool are_as_declared(struct rb_trial *trial, size_t inputs,
                            struct rb_activation_errors *errors) {
    trial->doing = "with zero matrices, and biases that set each gate";
    if (!rb_probe_activations(trial, inputs, errors))
        return false;
    const struct rb_activation_reading *worst = &errors->nearest_to_failing;
    const size_t directions = rb_directions(&trial->c.problem);
    trial->doing = NULL;
    return !rb_activations_failed(errors) ||
           rb_fail(
               &trial->failure, RB_CAUSE_WRONG,
               "the %s of %s in layer %zu, direction %zu, unit %zu gives %.6g at %.6g, which is "
               "off by %.3g; an activation_error of %.3g allows %.3g",
               rb_curve_names[worst->curve], worst->gate, worst->cell / directions,
               worst->cell % directions, worst->unit, worst->value, worst->input,
               fabs(worst->error), errors->allowed, worst->limit);
}

/* Drawn data may never reach the limit. Here c starts on it, and open gates push it further. */
static bool stops_at_limit(struct rb_trial *trial, float sign) {
    const struct rb_precision *precision = rb_trial_precision(trial);
    const double limit = precision->declared.cell_limit;
    struct rb_cell_reading c;
    if (limit == 0 || limit > MOST_READABLE_LIMIT)
        return true;
    if (!rb_probe_cell(trial, sign * (float)limit, &c))
        return false;
    const double rounding = 4 * precision->unit * limit + 2 * rb_cell_step(precision->declared);
    const double short_of_open =
        2 * precision->activation + precision->declared.fixed_point * exp(-RB_FIXED_POINT_RANGE);
    const double kept = limit * pow(1 - short_of_open, (double)trial->c.problem.seq);
    const double nearest = sign > 0 ? c.least : -c.most, furthest = sign > 0 ? c.most : -c.least;
    const bool is_short = nearest < kept - rounding;
    return !(is_short || furthest > limit + rounding) ||
           rb_fail(&trial->failure, RB_CAUSE_WRONG,
                   "behind open gates, a c0 of %g becomes %.6g; with a cell_limit of %g it would "
                   "stay there",
                   sign * limit, sign * (is_short ? nearest : furthest), limit);
}

/* Every unit, layer and direction at a few inputs: a size can have code of its own. */
static bool check_case(struct rb_trial *trial) {
    return are_as_declared(trial, FEW_INPUTS, &(struct rb_activation_errors){0});
}

static bool check_curves(struct rb_trial *trial) {
    const double affordable = MOST_FLOPS / rb_most_flops(&trial->c.problem);
    trial->activations = (struct rb_activation_errors){0};
    return are_as_declared(trial, (size_t)CLAMP(affordable, FEW_INPUTS, MANY_INPUTS),
                           &trial->activations) &&
           stops_at_limit(trial, 1) && stops_at_limit(trial, -1);
}

static bool to_approximations(const struct rb_trial *trial, const char **note) {
    (void)note;
    const struct rb_precision *precision = rb_trial_precision(trial);
    return precision != NULL && rb_approximates(precision->declared);
}

const struct rb_check rb_activations_check = {
    "activations",
    "each unit's tanh, sigmoid and cell limit against what is declared",
    check_case,
    {{check_curves, probe_form, .at_any_size = true}},
    .applies = to_approximations};
