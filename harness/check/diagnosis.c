/* Explains a failed step. */
#include "check/diagnosis.h"

#include "judge/cause.h"
#include "judge/pattern.h"

struct rb_diagnosis *rb_diagnosis_new(void) {
    struct rb_diagnosis *diagnosis = g_new0(struct rb_diagnosis, 1);
    diagnosis->slip_budget = RB_SLIP_BUDGET;
    return diagnosis;
}

/* Checks that make their calls in other ways, as on two contexts, cannot be repeated here. */
static bool has_failed_step(const struct rb_trial *trial) {
    return trial->diagnosis != NULL && trial->diagnosis->has_step && trial->loaded != NULL;
}

static void add_sentence(struct rb_failure *failure, const char *start, const char *rest) {
    if (rest != NULL)
        failure->error.message = rb_intern_printf("%s. %s%s", failure->error.message, start, rest);
}

/* False if the failure is no wrong value that can be looked at. `held` keeps the values. */
static bool read_outputs(const struct rb_trial *trial, GPtrArray *held,
                         struct rb_wrong_outputs *outputs) {
    const rb_dataset *data = trial->loaded;
    if (!has_failed_step(trial) || trial->failure.error.tensor == NULL ||
        data->recipe.poison.place != RB_POISON_NOTHING)
        return false;
    const rb_arena *arena = trial->session->arena;
    const enum rb_kind kind = rb_slot_at(data->slots, trial->judgement.worst.slot)->kind;
    const float **actual = g_new0(const float *, data->slots->len);
    g_ptr_array_add(held, g_bytes_new_take(actual, data->slots->len * sizeof *actual));
    for (size_t slot = 0; slot < data->slots->len; slot++) {
        if (rb_slot_at(data->slots, slot)->kind != kind)
            continue;
        const struct rb_tensor tensor = rb_arena_tensor(arena, slot);
        g_ptr_array_add(held, rb_decode(&tensor, data));
        actual[slot] = g_bytes_get_data(held->pdata[held->len - 1], NULL);
    }
    *outputs = (struct rb_wrong_outputs){
        .data = data,
        .actual = actual,
        .problem = &arena->problem,
        .rounds = rb_trial_precision(trial) != NULL,
        .worst = trial->judgement.worst,
        .tolerances = rb_tolerances_for(trial->plugin, &trial->settings.tolerances)};
    return true;
}

static bool name_slip(const struct rb_trial *trial, enum rb_slip_scope scope,
                      struct rb_failure *failure) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    struct rb_wrong_outputs outputs;
    if (!read_outputs(trial, held, &outputs))
        return false;
    const char *slip = rb_find_slip(&outputs, scope, &trial->diagnosis->slip_budget);
    add_sentence(failure, "Likely cause: ", slip);
    return slip != NULL;
}

/* What earlier calls left behind can look like a slip, so a variation waits for its repeat. */
void rb_diagnose(struct rb_trial *trial, enum rb_check_id running) {
    if (running == RB_VALUES && name_slip(trial, RB_ANY_SLIP, &trial->failure))
        return;
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    struct rb_wrong_outputs outputs;
    if (read_outputs(trial, held, &outputs))
        add_sentence(&trial->failure, "Errors: ", rb_error_pattern(&outputs));
}

/* Whether a failure is worth repeating. A hang would take its whole deadline again, and the other
 * causes left out concern no single call. */
static bool is_about_a_call(enum rb_cause cause) {
    return cause == RB_CAUSE_WRONG || cause == RB_CAUSE_UNWRITTEN || cause == RB_CAUSE_CRASH ||
           cause == RB_CAUSE_OUT_OF_BOUNDS;
}

/* Repeats the step in a new worker. Gives the cause of its failure, or RB_CAUSE_NONE. */
static enum rb_cause step_afresh(struct rb_trial *trial, struct rb_check_step step) {
    rb_session_end(trial->session);
    rb_arena_reset(trial->workers->arena);
    trial->judgement = (struct rb_judgement){0};
    return rb_trial_step(trial, &step) ? RB_CAUSE_NONE : trial->failure.cause;
}

static bool fails_by_itself(struct rb_trial *trial, struct rb_case c, struct rb_failure *failure) {
    if (step_afresh(trial, (struct rb_check_step){.c = c}) != failure->cause)
        return false;
    rb_diagnose(trial, RB_VALUES);
    g_autofree char *id = rb_case_id(&c);
    struct rb_error_record error = trial->failure.error;
    error.message = rb_intern_printf("on %s, in a fresh process too: %s", id, error.message);
    error.check = failure->error.check;
    error.dump = failure->error.dump;
    failure->error = error;
    return true;
}

static void tell_of_history(struct rb_trial *trial, struct rb_check_step step,
                            struct rb_failure *failure) {
    const enum rb_cause cause = step_afresh(trial, step);
    if (cause == RB_CAUSE_NONE) {
        add_sentence(failure, "The same call is right in a fresh process, so ",
                     trial->session->threads > 1
                         ? "this is a race, or it is left over from earlier calls"
                         : "this is left over from earlier calls: look for a kept pointer or a "
                           "stale copy");
    } else if (is_about_a_call(cause)) {
        add_sentence(failure, "It fails in a fresh process too, so ",
                     "earlier calls do not matter");
        (void)name_slip(trial, RB_HIDDEN_SLIP, failure);
    }
}

bool rb_repeat_afresh(struct rb_trial trial, enum rb_check_id running, struct rb_failure *failure,
                      struct rb_case *c) {
    if (!has_failed_step(&trial))
        return false;
    bool is_another_case = false;
    if (running != RB_VALUES && is_about_a_call(failure->cause)) {
        struct rb_check_step step = trial.diagnosis->step;
        if (!rb_same_problem(&step.c.problem, &trial.c.problem))
            step.c.file = NULL;
        /* The other checks' variations are about their own subject, which their names give. */
        const bool plans_others = running == RB_SHAPES || running == RB_OPTIONS;
        is_another_case = plans_others && fails_by_itself(&trial, step.c, failure);
        if (is_another_case)
            *c = step.c;
        else
            tell_of_history(&trial, step, failure);
        rb_session_end(trial.session);
        rb_arena_reset(trial.workers->arena);
    }
    trial.diagnosis->has_step = false;
    return is_another_case;
}
