/* Checks of a context that is used again, for what a kernel keeps from one call to the next. */
#include "check/checks.h"

enum { REPEATS = 20, FIRST_WITH_OTHER_INPUTS = 6 };

static bool call_on_new_inputs(struct rb_trial *trial) {
    struct rb_check_step step = rb_plain_step(trial, "on new inputs at the same address");
    step.recipe.inputs_draw = 1;
    return rb_trial_begin(trial) && rb_trial_step(trial, &step);
}

static bool repeat_and_move(struct rb_trial *trial) {
    struct rb_check_step step = rb_plain_step(trial, NULL);
    for (unsigned call = 1; call <= REPEATS; call++) {
        step.recipe.inputs_draw = call >= FIRST_WITH_OTHER_INPUTS && call % 2 == 0;
        step.doing = rb_intern_printf("in call %u of one context", call);
        if (!rb_trial_step(trial, &step))
            return false;
    }
    struct rb_check_step moved = rb_plain_step(trial, "after the buffers moved");
    moved.arrangement.move = RB_MOVE_DATA;
    return rb_trial_step(trial, &moved);
}

const struct rb_check rb_repeat_check = {"repeat",
                                         "repeated calls, new inputs, moved buffers",
                                         call_on_new_inputs,
                                         {{repeat_and_move, rb_small_form, true}}};

static uint32_t parameters_of_a_cell(const struct rb_problem *problem) {
    uint32_t count = 0;
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++)
        count += rb_role_facts(role).kind == RB_KIND_PARAMETER && rb_has_role(problem, role);
    return count;
}

static bool change_weights(struct rb_trial *trial) {
    const struct rb_problem *p = &trial->c.problem;
    struct rb_check_step step = rb_plain_step(trial, "with new weights at the same address");
    step.recipe.weights_draw = 1;
    if (!rb_trial_begin(trial) || !rb_trial_step(trial, &step))
        return false;
    /* Neither a sum of the weights nor a sample of them shows this change. */
    step.doing = "with two weights of each matrix swapped";
    step.recipe.swapped = true;
    return rb_trial_step(trial, &step) &&
           rb_trial_step_as(trial, rb_resized(trial->c, MIN(p->seq, 2), p->batch + 1),
                            "with new weights and a new plan at once");
}

static bool change_each_parameter(struct rb_trial *trial) {
    struct rb_check_step step = rb_plain_step(trial, "with one row of one parameter changed");
    if (!rb_trial_begin(trial))
        return false;
    /* The next version has the same low bits as this one. */
    trial->session->context.weights_version += UINT32_MAX;
    while (step.recipe.touch_ups < parameters_of_a_cell(&trial->c.problem)) {
        step.recipe.touch_ups++;
        if (!rb_trial_step(trial, &step))
            return false;
    }
    step.doing = "with the same weights at a new address";
    step.arrangement.move = RB_MOVE_ALL;
    return rb_trial_step(trial, &step);
}

const struct rb_check rb_weights_check = {"weights",
                                          "a new weights version at the same address",
                                          change_weights,
                                          {{change_each_parameter, rb_small_form, true}}};

static bool to_training(const struct rb_trial *trial, const char **note) {
    (void)note;
    return trial->c.problem.pass == RB_TRAIN;
}

static bool go_forward_twice(struct rb_trial *trial) {
    struct rb_check_step step =
        rb_plain_step(trial, "in a forward pass that no backward pass follows");
    step.recipe.inputs_draw = 1;
    step.backward = RB_BACKWARD_NEVER;
    return rb_trial_step(trial, &step) &&
           rb_trial_step_as(trial, trial->c, "after two forward passes in a row");
}

static bool move_before_backward(struct rb_trial *trial) {
    struct rb_check_step step =
        rb_plain_step(trial, "with the buffers moved between forward and backward");
    step.arrangement.move = RB_MOVE_DATA;
    step.backward = RB_BACKWARD_UNMOVED;
    return (trial->plugin->conventions & RB_CONVENTION_FIXED_BUFFERS) ||
           rb_trial_step(trial, &step);
}

const struct rb_check rb_passes_check = {"passes",
                                         "forward twice; buffers that move before backward",
                                         go_forward_twice,
                                         {{move_before_backward, rb_small_form, true}},
                                         .applies = to_training};

static bool alternate(struct rb_trial *trial) {
    static const struct {
        enum rb_pass pass;
        uint32_t weights_draw;
        const char *doing;
    } calls[] = {
        {RB_INFER, 0, "with pass=infer"},
        {RB_TRAIN, 0, "training after inference"},
        {RB_INFER, 1, "inferring with new weights after training"},
        {RB_TRAIN, 1, "training with weights that changed during inference"},
        {RB_TRAIN, 0, "training with new weights"},
        {RB_INFER, 0, "inferring with weights that changed during training"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        struct rb_check_step step = rb_plain_step(trial, calls[i].doing);
        step.c.problem.pass = calls[i].pass;
        step.recipe.weights_draw = calls[i].weights_draw;
        if (!rb_trial_step(trial, &step))
            return false;
    }
    return true;
}

const struct rb_check rb_alternate_check = {"alternate",
                                            "training and inference by turns in one context",
                                            alternate, .applies = to_training};

enum {
    JUDGED_CALLS = 1100, /* Later calls are judged only where a counter may wrap. */
    ROUND_NUMBER = 10000,
    MOST_CHANGES = 300, /* Changes of weights, shape or context: enough to wrap an 8-bit counter. */
    SHAPES_PER_ROW = 20,
    /* Odd, so that data differs from that of a power of two calls before. */
    DRAWS = 3,
};

static bool is_judged(size_t call, size_t last) {
    if (call <= JUDGED_CALLS || call == last)
        return true;
    for (size_t near = call - 2; near <= call + 2; near++)
        if ((near & (near - 1)) == 0 || near % ROUND_NUMBER == 0)
            return true;
    return false;
}

static bool keep_calling(struct rb_trial *trial, size_t calls) {
    struct rb_check_step step = rb_plain_step(trial, NULL);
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
    struct rb_check_step step = rb_plain_step(trial, NULL);
    for (size_t change = 1; change <= changes; change++) {
        step.doing =
            rb_intern_printf(reopen ? "in context number %zu" : "with weights version %zu", change);
        step.recipe.weights_draw = (uint32_t)(change % DRAWS);
        if (!rb_trial_step(trial, &step) || (reopen && !rb_trial_close(trial, NULL)))
            return false;
    }
    return rb_trial_close(trial, NULL);
}

/* Goes through the shapes and back, to meet both what a cache has kept and what it has dropped. */
static bool keep_planning(struct rb_trial *trial, size_t shapes) {
    const struct rb_case small = rb_small_form(trial->c);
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

static bool live_for(struct rb_trial *trial, size_t calls) {
    const size_t changes = MIN(calls, MOST_CHANGES);
    if (!keep_calling(trial, calls) ||
        !keep_changing_weights(trial, MIN(calls, JUDGED_CALLS), false) ||
        !keep_changing_weights(trial, changes, true) ||
        !keep_planning(trial, MIN(calls / 4, MOST_CHANGES)))
        return false;
    rb_trial_use_threads(trial, MAX(trial->threads, 2));
    return keep_calling(trial, changes);
}

static bool live_as_asked(struct rb_trial *trial) {
    return trial->c.lifetime == 0 || live_for(trial, trial->c.lifetime);
}

static bool outlive_a_byte(struct rb_trial *trial) {
    return live_for(trial, MOST_CHANGES);
}

const struct rb_check rb_lifetime_check = {"lifetime",
                                           "very many calls, weights, plans and contexts",
                                           live_as_asked,
                                           {{outlive_a_byte, rb_bare_form}}};
