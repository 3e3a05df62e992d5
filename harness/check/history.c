#include "check/history.h"

enum { FEWEST_REPEATS = 5, MOST_REPEATS = 20 };

bool rb_check_repeat(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "on new inputs at the same address");
    step.recipe.inputs_draw = 1;
    if (!rb_trial_begin(trial) || !rb_trial_step(trial, &step))
        return false;
    if (trial->brief)
        return true;

    const unsigned calls = (unsigned)CLAMP(RB_SPARE_COST / rb_call_cost(&trial->c.problem),
                                           FEWEST_REPEATS, MOST_REPEATS);
    for (unsigned call = 3; call <= calls; call++) {
        step.recipe.inputs_draw = call > 5 && call % 2 == 0;
        step.doing = rb_intern_printf("in call %u of one context", call);
        if (!rb_trial_step(trial, &step))
            return false;
    }
    struct rb_step moved = rb_plain_step(trial, "after the buffers moved");
    moved.arrangement.move = RB_MOVE_DATA;
    return rb_trial_step(trial, &moved);
}

static uint32_t parameters_of_a_cell(const struct rb_problem *problem) {
    uint32_t count = 0;
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++)
        count += rb_role_facts(role).kind == RB_KIND_PARAMETER && rb_has_role(problem, role);
    return count;
}

/* Neither a sum of the weights nor a sample of them shows this change. */
static bool swap_two_weights(struct rb_trial *trial, struct rb_step *step) {
    step->doing = "with two weights of each matrix swapped";
    step->recipe.swapped = true;
    return rb_trial_step(trial, step);
}

static bool change_weights_and_plan(struct rb_trial *trial, struct rb_step *step) {
    const struct rb_case c = trial->brief ? rb_cut_short(trial->c) : trial->c;
    const bool is_new = !rb_same_problem(&c.problem, &trial->c.problem);
    step->c = is_new ? c : rb_resized(c, c.problem.seq, c.problem.batch + 1);
    step->doing = "with new weights and a new plan at once";
    step->recipe = (struct rb_recipe){0};
    return rb_trial_step(trial, step);
}

bool rb_check_weights(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "with new weights at the same address");
    step.recipe.weights_draw = 1;
    if (!rb_trial_begin(trial) || !rb_trial_step(trial, &step))
        return false;
    if (trial->brief)
        return change_weights_and_plan(trial, &step) && swap_two_weights(trial, &step);
    if (!swap_two_weights(trial, &step))
        return false;

    /* The next version has the same low bits as this one. */
    trial->session->context.weights_version += UINT32_MAX;
    step.doing = "with one row of one parameter changed";
    while (step.recipe.touch_ups < parameters_of_a_cell(&trial->c.problem)) {
        step.recipe.touch_ups++;
        if (!rb_trial_step(trial, &step))
            return false;
    }
    step.doing = "with the same weights at a new address";
    step.arrangement.move = RB_MOVE_ALL;
    if (!rb_trial_step(trial, &step))
        return false;
    return change_weights_and_plan(trial, &step);
}

bool rb_check_passes(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "in a forward pass that no backward pass follows");
    step.recipe.inputs_draw = 1;
    step.backward = RB_BACKWARD_NEVER;
    if (!rb_trial_step(trial, &step) ||
        !rb_trial_step_as(trial, trial->c, "after two forward passes in a row"))
        return false;
    step = rb_plain_step(trial, "with the buffers moved between forward and backward");
    step.arrangement.move = RB_MOVE_DATA;
    step.backward = RB_BACKWARD_UNMOVED;
    return trial->brief || (trial->plugin->conventions & RB_CONVENTION_FIXED_BUFFERS) ||
           rb_trial_step(trial, &step);
}

bool rb_check_alternate(struct rb_trial *trial) {
    static const struct {
        enum rb_pass pass;
        uint32_t weights_draw;
        const char *doing;
    } turns[] = {
        {RB_INFER, 0, "with pass=infer"},
        {RB_TRAIN, 0, "training after inference"},
        {RB_INFER, 1, "inferring with new weights after training"},
        {RB_TRAIN, 1, "training with weights that changed during inference"},
        {RB_TRAIN, 0, "training with new weights"},
        {RB_INFER, 0, "inferring with weights that changed during training"},
    };
    for (size_t i = 0; i < (trial->brief ? 4 : G_N_ELEMENTS(turns)); i++) {
        struct rb_step step = rb_plain_step(trial, turns[i].doing);
        step.c.problem.pass = turns[i].pass;
        step.recipe.weights_draw = turns[i].weights_draw;
        if (!rb_trial_step(trial, &step))
            return false;
    }
    return true;
}
