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
    return trial->diagnosis != NULL && trial->diagnosis->has_step;
}

static void add_sentence(struct rb_failure *failure, const char *start, const char *rest) {
    if (rest != NULL)
        failure->error.message = rb_intern_printf("%s. %s%s", failure->error.message, start, rest);
}

/* The words for the slip, if it is to look for one, or else NULL. `pattern` gets the pattern's. */
static const char *examine(const struct rb_trial *trial, bool tries_slips, const char **pattern) {
    const rb_dataset *data = trial->loaded;
    *pattern = NULL;
    if (!has_failed_step(trial) || trial->failure.error.tensor == NULL ||
        data->recipe.poison.place != RB_POISON_NOTHING)
        return NULL;
    const rb_arena *arena = trial->session->arena;
    const enum rb_kind kind = rb_slot_at(data->slots, trial->judgement.worst.slot)->kind;
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree const float **actual = g_new0(const float *, data->slots->len);
    for (size_t slot = 0; slot < data->slots->len; slot++) {
        if (rb_slot_at(data->slots, slot)->kind != kind)
            continue;
        const struct rb_tensor tensor = rb_arena_tensor(arena, slot);
        g_ptr_array_add(held, rb_decode(&tensor, data));
        actual[slot] = g_bytes_get_data(held->pdata[held->len - 1], NULL);
    }
    const struct rb_tolerances tolerances =
        rb_tolerances_for(trial->plugin, &trial->settings.tolerances);
    const struct rb_wrong_outputs outputs = {data,
                                             actual,
                                             &arena->problem,
                                             rb_trial_precision(trial) != NULL,
                                             trial->judgement.worst,
                                             &tolerances};
    const char *slip = tries_slips ? rb_find_slip(&outputs, &trial->diagnosis->slip_budget) : NULL;
    if (slip == NULL)
        *pattern = rb_error_pattern(&outputs);
    return slip;
}

/* What earlier calls left behind can look like a slip, so a variation waits for its repeat. */
void rb_diagnose(struct rb_trial *trial, enum rb_check_id running) {
    const char *pattern = NULL;
    add_sentence(&trial->failure, "Likely cause: ", examine(trial, running == RB_VALUES, &pattern));
    add_sentence(&trial->failure, "Errors: ", pattern);
}

/* A hang would take its whole deadline again, and the other causes are about no single call. */
static bool is_about_a_call(enum rb_cause cause) {
    return cause == RB_CAUSE_WRONG || cause == RB_CAUSE_UNWRITTEN || cause == RB_CAUSE_CRASH ||
           cause == RB_CAUSE_OUT_OF_BOUNDS;
}

/* NONE if it passed. */
static enum rb_cause step_afresh(struct rb_trial *trial, struct rb_step step) {
    rb_session_end(trial->session);
    rb_arena_reset(trial->workers->arena);
    trial->judgement = (struct rb_judgement){0};
    return rb_trial_step(trial, &step) ? RB_CAUSE_NONE : trial->failure.cause;
}

static bool fails_by_itself(struct rb_trial *trial, struct rb_case c, struct rb_failure *failure) {
    if (step_afresh(trial, (struct rb_step){.c = c}) != failure->cause)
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

static void tell_of_history(struct rb_trial *trial, struct rb_step step,
                            struct rb_failure *failure) {
    const enum rb_cause cause = step_afresh(trial, step);
    const char *pattern = NULL;
    if (cause == RB_CAUSE_NONE) {
        add_sentence(failure, "The same call is right in a fresh process, so ",
                     trial->session->threads > 1
                         ? "this is a race, or it is left over from earlier calls"
                         : "this is left over from earlier calls: look for a kept pointer or a "
                           "stale copy");
    } else if (is_about_a_call(cause)) {
        add_sentence(failure, "It fails in a fresh process too, so ", "earlier calls do not matter");
        add_sentence(failure, "Likely cause: ", examine(trial, true, &pattern));
    }
}

bool rb_repeat_afresh(struct rb_trial trial, enum rb_check_id running, struct rb_failure *failure,
                      struct rb_case *c) {
    if (!has_failed_step(&trial))
        return false;
    bool is_another_case = false;
    if (running != RB_VALUES && is_about_a_call(failure->cause)) {
        struct rb_step step = trial.diagnosis->step;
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
