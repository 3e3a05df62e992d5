#include "check/runner.h"

#include "check/checks.h"
#include "check/dump.h"
#include "model/sizes.h"

/* A check that would cost more than this makes a few calls with the case's own weights, and runs in
 * full on a narrower case. */
#define MOST_CHECK_COST 3e8
/* However short a call is, it gives a gradient for every weight. */
#define MOST_BRIEF_GRADIENTS 150000

/* In a run that takes turns, a check runs in full on one case in this many. */
enum { TURNS = 7 };

struct run {
    struct rb_trial *trial;
    struct rb_verdicts *verdicts;
    struct rb_case own;
};

enum form {
    IN_FULL,
    BRIEFLY, /* Leaves the context open for the next check. */
    BRIEFLY_AND_CLOSE,
    NARROWED,
};

static enum rb_check_id check_to_blame(const struct rb_trial *trial, enum rb_check_id running) {
    /* A value left unwritten only after some history is that history's fault. */
    if (trial->failure.cause == RB_CAUSE_UNWRITTEN && running > RB_INPUTS)
        return running;
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (rb_checks[check].watches == trial->failure.cause &&
            (trial->watched & rb_check_bit(check)))
            return check;
    return running;
}

static void set_verdict(const struct run *run, enum rb_check_id check,
                        enum rb_check_verdict verdict, const char *note) {
    run->verdicts->of[check] = (struct rb_check_record){rb_checks[check].name, verdict, note};
}

static bool record_finding(const struct run *run, enum rb_check_id running, struct rb_case c) {
    struct rb_trial *trial = run->trial;
    const enum rb_check_id check = check_to_blame(trial, running);
    struct rb_finding *finding = &run->verdicts->findings[run->verdicts->finding_count++];
    *finding = (struct rb_finding){check, running, c, trial->failure};
    struct rb_error_record *error = &finding->failure.error;
    error->check = rb_checks[check].name;
    if (trial->doing != NULL)
        error->message = rb_intern_printf("%s: %s", trial->doing, error->message);
    if (!rb_same_problem(&c.problem, &run->own.problem)) {
        g_autofree char *id = rb_case_id(&c);
        error->message = rb_intern_printf("cut down to %s: %s", id, error->message);
    }
    set_verdict(run, check, RB_CHECK_FAIL, NULL);
    trial->failed |= rb_check_bit(check);
    trial->watched &= ~rb_check_bit(check);

    /* A file could not say which of its values are not to be judged. */
    const bool replayable =
        trial->loaded != NULL && trial->loaded->recipe.poison.place == RB_POISON_NOTHING;
    const bool dumped = trial->settings.dump_folder == NULL || !replayable ||
                        run->verdicts->finding_count > 1 || rb_dump(trial, error);
    /* Neither the worker's heap nor the arena can be trusted now. */
    rb_session_end(trial->session);
    rb_arena_reset(trial->workers->arena);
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
                                     precision != NULL ? precision->name : "fp32",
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

/* A check's second form can only add to what its first has shown. */
static void record_pass(const struct run *run, enum rb_check_id check, bool applied) {
    const struct rb_check_record earlier = run->verdicts->of[check];
    if (earlier.name != NULL && (earlier.verdict == RB_CHECK_PASS || !applied))
        return;
    if (!applied)
        set_verdict(run, check, RB_CHECK_NOT_APPLICABLE, NULL);
    else if (check == RB_VALUES)
        record_values(run);
    else if (rb_judgement_is_vacuous(&run->trial->judgement))
        set_verdict(run, check, RB_CHECK_VACUOUS,
                    "the comparison could not fail: every expected value is zero or saturated");
    else
        set_verdict(run, check, RB_CHECK_PASS, NULL);
}

static struct rb_case case_for(const struct run *run, enum rb_check_id check, enum form form) {
    if (form == NARROWED)
        return rb_narrowed(run->own);
    if (form == IN_FULL || rb_most_flops(&run->own.problem) < rb_checks[check].own_size_flops)
        return run->own;
    struct rb_case c = run->own;
    if (!rb_checks[check].of_training && rb_parameter_count(&c.problem) > MOST_BRIEF_GRADIENTS)
        c.problem.pass = RB_INFER;
    return rb_cut_short(c);
}

static bool attempt(const struct run *run, enum rb_check_id check, enum form form) {
    struct rb_trial *trial = run->trial;
    const struct rb_named_check *named = &rb_checks[check];
    trial->c = case_for(run, check, form);
    if (!rb_same_problem(&trial->c.problem, &run->own.problem))
        trial->c.file = NULL;
    trial->stands_in = !rb_same_problem(&trial->c.problem, &run->own.problem);
    trial->brief = form == BRIEFLY || form == BRIEFLY_AND_CLOSE;
    trial->judgement = (struct rb_judgement){0};
    trial->doing = trial->note = NULL;
    trial->loaded = NULL;
    rb_trial_use_threads(trial, trial->threads);
    if (form == NARROWED)
        return rb_trial_once(trial, named->name, trial->c, named->run);
    return named->run(trial) && (form == BRIEFLY || rb_trial_close(trial, NULL));
}

static const char *reason_to_leave_out(const struct run *run) {
    const size_t count = run->verdicts->finding_count;
    if (run->trial->failed & rb_check_bit(RB_VALUES))
        return "values failed first";
    if (count > 0 && run->verdicts->findings[count - 1].failure.cause == RB_CAUSE_HANG)
        return "an earlier check hung";
    return NULL;
}

/* A failure that belongs to a watching check leaves this one undecided, so it runs again, with that
 * watch off. */
static bool run_check(const struct run *run, enum rb_check_id check, enum form form) {
    struct rb_trial *trial = run->trial;
    const char *reason = reason_to_leave_out(run);
    if (reason != NULL) {
        if (run->verdicts->of[check].name == NULL)
            set_verdict(run, check, RB_CHECK_LEFT_OUT, reason);
        return true;
    }
    while (!(trial->failed & rb_check_bit(check))) {
        const size_t calls_before = trial->calls;
        const bool passed = attempt(run, check, form);
        if (check == RB_VALUES)
            run->verdicts->values = trial->judgement;
        if (passed) {
            const bool watched = (trial->watched & rb_check_bit(check)) != 0;
            record_pass(run, check, trial->calls > (watched ? 0 : calls_before));
            return true;
        }
        if (trial->failure.cause == RB_CAUSE_DECLINED || trial->failure.cause == RB_CAUSE_HARNESS) {
            if (!rb_session_close(trial->session, &(struct rb_holdings){0}))
                rb_session_end(trial->session);
            return false;
        }
        if (!record_finding(run, check, trial->c))
            return false;
    }
    return true;
}

static rb_check_set applicable_checks(const struct run *run) {
    rb_check_set checks = 0;
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        if (!(run->trial->settings.checks & rb_check_bit(check)))
            continue;
        const char *note = NULL;
        const struct rb_named_check *named = &rb_checks[check];
        if ((!named->of_training || run->own.problem.pass == RB_TRAIN) &&
            (named->applies == NULL || named->applies(run->trial, &note)))
            checks |= rb_check_bit(check);
        else
            set_verdict(run, check, RB_CHECK_NOT_APPLICABLE, note);
    }
    return checks;
}

static rb_check_set costly_checks(const struct run *run) {
    const double call = rb_call_cost(&run->own.problem);
    rb_check_set checks = 0;
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (!run->trial->settings.insist && rb_checks[check].calls * call > MOST_CHECK_COST)
            checks |= rb_check_bit(check);
    return checks;
}

/* The checks that other cases of the run make in full, and this one briefly. */
static rb_check_set waiting_checks(const struct rb_trial *trial) {
    if (!trial->settings.by_turns || trial->settings.insist)
        return 0;
    const size_t turn = rb_trial_pick(trial, TURNS);
    rb_check_set checks = 0;
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        const struct rb_named_check *named = &rb_checks[check];
        if (named->calls > 0 && check % TURNS != turn &&
            (named->is_meant == NULL || !named->is_meant(trial)))
            checks |= rb_check_bit(check);
    }
    return checks;
}

bool rb_run_checks(struct rb_trial *trial, struct rb_verdicts *verdicts) {
    const struct run run = {trial, verdicts, trial->c};
    const rb_check_set checks = applicable_checks(&run), costly = costly_checks(&run);
    const rb_check_set waiting = waiting_checks(trial);
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (rb_checks[check].watches != RB_CAUSE_NONE)
            trial->watched |= checks & rb_check_bit(check);

    /* The brief forms go on in the context of `values`, which spares each a first call. */
    rb_check_set brief = checks & (costly | waiting), thorough = checks & ~waiting;
    if (brief != 0) {
        brief |= checks & RB_VALUES_ONLY;
        thorough &= ~rb_check_bit(RB_VALUES);
    }
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        const bool is_last = brief >> check == 1;
        if ((brief & rb_check_bit(check)) &&
            !run_check(&run, check, is_last ? BRIEFLY_AND_CLOSE : BRIEFLY))
            return false;
    }
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if ((thorough & rb_check_bit(check)) &&
            !run_check(&run, check, costly & rb_check_bit(check) ? NARROWED : IN_FULL))
            return false;
    return true;
}
