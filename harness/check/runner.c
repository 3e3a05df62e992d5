/* The loop over a trial's checks: which form each runs on, and which one a failure is blamed on. */
#include "check/runner.h"

#include "check/checks.h"
#include "check/diagnosis.h"
#include "check/dump.h"

struct run {
    struct rb_trial *trial;
    struct rb_verdicts *verdicts;
    struct rb_case own;
};

static enum rb_check_id check_to_blame(const struct rb_trial *trial, enum rb_check_id running) {
    /* If a value is left unwritten only after earlier calls, the check that made them is blamed. */
    if (trial->failure.cause == RB_CAUSE_UNWRITTEN && running > RB_INPUTS)
        return running;
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (rb_checks[check]->watches == trial->failure.cause &&
            (trial->watched & rb_check_bit(check)))
            return check;
    return running;
}

static void set_verdict(const struct run *run, enum rb_check_id check,
                        enum rb_check_verdict verdict, const char *note) {
    run->verdicts->of[check] = (struct rb_check_record){rb_checks[check]->name, verdict, note};
}

static bool record_finding(const struct run *run, enum rb_check_id running, struct rb_case c) {
    struct rb_trial *trial = run->trial;
    const enum rb_check_id check = check_to_blame(trial, running);
    rb_diagnose(trial, running);
    const struct rb_trial as_it_failed = *trial;
    struct rb_finding *finding = &run->verdicts->findings[run->verdicts->finding_count++];
    *finding = (struct rb_finding){check, running, c, trial->failure};
    struct rb_error_record *error = &finding->failure.error;
    error->check = rb_checks[check]->name;
    if (trial->doing != NULL)
        error->message = rb_intern_printf("%s: %s", trial->doing, error->message);
    if (!rb_same_problem(&c.problem, &run->own.problem)) {
        g_autofree char *id = rb_case_id(&c);
        error->message = rb_intern_printf("on the small form %s: %s", id, error->message);
    }
    set_verdict(run, check, RB_CHECK_FAIL, NULL);
    trial->failed |= rb_check_bit(check);
    trial->watched &= ~rb_check_bit(check);

    /* Poisoned data is not dumped: a file could not say which of its values are not to be
     * judged. */
    const bool replayable =
        trial->loaded != NULL && trial->loaded->recipe.poison.place == RB_POISON_NOTHING;
    const bool dumped = trial->settings.dump_folder == NULL || !replayable ||
                        run->verdicts->finding_count > 1 || rb_dump(trial, error);
    /* Neither the worker's heap nor the arena can be trusted now. */
    rb_session_end(trial->session);
    rb_arena_reset(trial->workers->arena);
    if (rb_repeat_afresh(as_it_failed, running, &finding->failure, &finding->c))
        *finding = (struct rb_finding){check == running ? RB_VALUES : check, RB_VALUES, finding->c,
                                       finding->failure};
    return dumped;
}

static void record_values(const struct run *run) {
    const struct rb_judgement *judgement = &run->trial->judgement;
    const bool from_file = run->own.file != NULL;
    const struct rb_precision *precision = rb_trial_precision(run->trial);
    if (rb_judgement_is_ill_conditioned(judgement))
        set_verdict(run, RB_VALUES, RB_CHECK_VACUOUS,
                    rb_intern_printf("the data is ill-conditioned: %s rounding alone %s, so no "
                                     "kernel can be judged on it; try %s",
                                     rb_name_of_rounding(precision),
                                     precision != NULL ? "may change the answer by over 25%"
                                                       : "changes the answer by over 1%",
                                     from_file ? "fewer steps, or its case line with seeded data"
                                               : "fewer steps or layers, or another --seed"));
    else if (rb_judgement_is_vacuous(judgement))
        set_verdict(run, RB_VALUES, RB_CHECK_VACUOUS,
                    rb_intern_printf("the comparison could not fail: every expected value is zero "
                                     "or saturated; try %s",
                                     from_file ? "other inputs, or its case line with seeded data"
                                               : "state=1 final=1, or rows that are not empty"));
    else if (run->trial->note != NULL)
        set_verdict(run, RB_VALUES, RB_CHECK_PASS, run->trial->note);
    else if (judgement->rounding_limited > 0)
        set_verdict(run, RB_VALUES, RB_CHECK_PASS,
                    "part of the data is ill-conditioned, and was judged by what rounding "
                    "alone does to it");
    else if (judgement->vacuous > 0)
        set_verdict(run, RB_VALUES, RB_CHECK_PASS,
                    "some tensors could not fail: they are all zero or saturated");
    else
        set_verdict(run, RB_VALUES, RB_CHECK_PASS, NULL);
}

static enum rb_check_verdict verdict_on(const struct rb_judgement *judgement, bool applied) {
    if (!applied)
        return RB_CHECK_NOT_APPLICABLE;
    return rb_judgement_is_vacuous(judgement) ? RB_CHECK_VACUOUS : RB_CHECK_PASS;
}

/* Each part of a check can only add to what the others have shown. */
static void record_part(const struct run *run, enum rb_check_id check,
                        enum rb_check_verdict verdict) {
    const struct rb_check_record earlier = run->verdicts->of[check];
    if (earlier.name != NULL &&
        (earlier.verdict == RB_CHECK_PASS || verdict == RB_CHECK_NOT_APPLICABLE))
        return;
    if (check == RB_VALUES && verdict != RB_CHECK_NOT_APPLICABLE)
        record_values(run);
    else if (verdict == RB_CHECK_VACUOUS)
        set_verdict(run, check, verdict,
                    "the comparison could not fail: every expected value is zero or saturated");
    else
        set_verdict(run, check, verdict, run->trial->note);
}

static const char *reason_to_leave_out(const struct run *run) {
    const size_t count = run->verdicts->finding_count;
    if (run->trial->failed & rb_check_bit(RB_VALUES))
        return "values failed first";
    if (count > 0 && run->verdicts->findings[count - 1].failure.cause == RB_CAUSE_HANG)
        return "an earlier check hung";
    return NULL;
}

static void turn_to(const struct run *run, struct rb_case c, bool stands_in) {
    struct rb_trial *trial = run->trial;
    trial->c = c;
    trial->stands_in = stands_in;
    trial->judgement = (struct rb_judgement){0};
    trial->doing = trial->note = NULL;
    trial->loaded = NULL;
    rb_datasets_trim(trial->datasets);
    rb_trial_use_threads(trial, trial->threads);
}

/* Runs one part of a check on the case or on a form of it. False if the trial cannot go on. If a
 * failure is blamed on another check, which watches all calls, this one is still undecided, so it
 * runs again with that watch off. */
static bool run_part(const struct run *run, enum rb_check_id check, rb_check_function *part,
                     const struct rb_case *form, enum rb_check_verdict *verdict) {
    struct rb_trial *trial = run->trial;
    *verdict = RB_CHECK_FAIL;
    while (!(trial->failed & rb_check_bit(check)) && reason_to_leave_out(run) == NULL) {
        const size_t calls_before = trial->calls;
        turn_to(run, form != NULL ? *form : run->own, form != NULL);
        const bool passed = part(trial) && rb_trial_close(trial, NULL);
        if (check == RB_VALUES)
            run->verdicts->values = trial->judgement;
        if (passed) {
            const bool watched = (trial->watched & rb_check_bit(check)) != 0;
            *verdict = verdict_on(&trial->judgement, trial->calls > (watched ? 0 : calls_before));
            record_part(run, check, *verdict);
            return true;
        }
        if (trial->failure.cause == RB_CAUSE_DECLINED && trial->has_planned_case)
            rb_fail(&trial->failure, RB_CAUSE_WRONG, "it declined a case that it took before: %s",
                    trial->failure.error.message);
        if (trial->failure.cause == RB_CAUSE_DECLINED || trial->failure.cause == RB_CAUSE_HARNESS) {
            if (!rb_session_close(trial->session, &(struct rb_closing_report){0}))
                rb_session_end(trial->session);
            return false;
        }
        if (!record_finding(run, check, trial->c))
            return false;
    }
    return true;
}

static struct rb_case with_widths_of(const struct rb_case *own, struct rb_case form) {
    rb_copy_keys(&form.problem, &own->problem,
                 RB_KEY_BIT(RB_KEY_INPUT) | RB_KEY_BIT(RB_KEY_HIDDEN) | RB_KEY_BIT(RB_KEY_PROJ));
    return form;
}

static bool plan_only(struct rb_trial *trial) {
    const struct rb_check_step step = {.c = trial->c, .recipe.inputs_only = true};
    return rb_trial_load(trial, &step, &trial->declines_form);
}

/* A kernel of fixed sizes declines a small form, and is checked as deeply on a larger one. */
static bool run_on_form(const struct run *run, enum rb_check_id check, size_t index) {
    struct rb_trial *trial = run->trial;
    const struct rb_kernel_check *part = &rb_checks[check]->of_kernel[index];
    struct rb_case own = run->own;
    own.file = NULL;
    const struct rb_case form = part->form(own);
    const struct rb_case choices[] = {form, with_widths_of(&own, form),
                                      with_widths_of(&own, rb_small_form(own)), own};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *id = rb_case_id(&choices[i]);
        g_autofree char *key = g_strdup_printf("%u %zu %u %s %s", check, index, trial->threads, id,
                                               trial->plugin->label);
        const enum rb_check_verdict *earlier = g_hash_table_lookup(trial->passed, key);
        if (earlier != NULL) {
            record_part(run, check, *earlier);
            return true;
        }
        if (rb_case_conflict(&choices[i]) != NULL || !rb_trial_claims(trial, &choices[i]))
            continue;
        enum rb_check_verdict verdict;
        if (!run_part(run, check, plan_only, &choices[i], &verdict))
            return false;
        if (trial->declines_form)
            continue;
        if (!run_part(run, check, part->run, &choices[i], &verdict))
            return false;
        /* After a failure some watch may be off, so such a pass is not reused for other cases. */
        if (trial->failed == 0)
            g_hash_table_insert(trial->passed, g_steal_pointer(&key),
                                g_memdup2(&verdict, sizeof verdict));
        return true;
    }
    record_part(run, check, RB_CHECK_NOT_APPLICABLE);
    return true;
}

static bool run_check(const struct run *run, enum rb_check_id id) {
    const struct rb_check *check = rb_checks[id];
    enum rb_check_verdict verdict;
    if (check->of_case != NULL && !run_part(run, id, check->of_case, NULL, &verdict))
        return false;
    for (size_t i = 0; i < RB_MOST_KERNEL_CHECKS && check->of_kernel[i].run != NULL; i++) {
        const struct rb_kernel_check *part = &check->of_kernel[i];
        if (run->trial->settings.named && part->at_any_size &&
            !run_part(run, id, part->run, NULL, &verdict))
            return false;
        if (!(run->trial->failed & rb_check_bit(id)) && reason_to_leave_out(run) == NULL &&
            !run_on_form(run, id, i))
            return false;
    }
    if (run->verdicts->of[id].name == NULL)
        set_verdict(run, id, RB_CHECK_LEFT_OUT, reason_to_leave_out(run));
    return true;
}

static rb_check_set applicable_checks(const struct run *run) {
    rb_check_set checks = 0;
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        if (!(run->trial->settings.checks & rb_check_bit(check)))
            continue;
        const char *note = NULL;
        if (rb_checks[check]->applies == NULL || rb_checks[check]->applies(run->trial, &note))
            checks |= rb_check_bit(check);
        else
            set_verdict(run, check, RB_CHECK_NOT_APPLICABLE, note);
    }
    return checks;
}

bool rb_run_checks(struct rb_trial *trial, struct rb_verdicts *verdicts) {
    const struct run run = {trial, verdicts, trial->c};
    const rb_check_set checks = applicable_checks(&run);
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (rb_checks[check]->watches != RB_CAUSE_NONE)
            trial->watched |= checks & rb_check_bit(check);
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if ((checks & rb_check_bit(check)) && !run_check(&run, check))
            return false;
    return true;
}
