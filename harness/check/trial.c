#include "check/trial.h"

#include "check/checks.h"
#include "check/dump.h"
#include "model/sizes.h"

/* Unless asked for by name, a check that would cost more than this is left out. Operations, not
 * seconds, so that every machine runs the same checks. */
#define CHECK_FLOPS 6e8
/* What moving a byte of tensors costs, in operations. */
#define FLOPS_PER_BYTE 4
/* A case is judged if at most one of this many tensors is too ill-conditioned to be. */
#define MOSTLY_JUDGED 8

struct rb_trial rb_trial_for(rb_checker *checker, const struct rb_case *c,
                             const struct rb_plugin *plugin, uint32_t threads) {
    return (struct rb_trial){
        .checker = checker,
        .c = *c,
        .plugin = plugin,
        .threads = threads,
        .checks = checker->settings.checks,
        .insist = checker->settings.insist,
        .timeout = rb_timeout_for(&checker->settings, &c->problem),
        .dump_folder = checker->settings.dump_folder,
    };
}

static enum rb_check_id check_to_blame(const struct rb_trial *trial, enum rb_check_id running) {
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (rb_checks[check].watches == trial->failure.cause &&
            (trial->watched & rb_check_bit(check)))
            return check;
    return running;
}

static void set_verdict(struct rb_trial *trial, enum rb_check_id check,
                        enum rb_check_verdict verdict, const char *note) {
    trial->verdicts[check] = (struct rb_check_record){rb_checks[check].name, verdict, note};
}

static bool record_finding(struct rb_trial *trial, enum rb_check_id running) {
    /* A value left unwritten only after some history is that history's fault. */
    const bool historic = trial->failure.cause == RB_CAUSE_UNWRITTEN && running > RB_INPUTS;
    const enum rb_check_id check = historic ? running : check_to_blame(trial, running);
    struct rb_finding *finding = &trial->findings[trial->finding_count++];
    *finding = (struct rb_finding){check, running, trial->failure};
    struct rb_error_record *error = &finding->failure.error;
    error->check = rb_checks[check].name;
    if (trial->doing != NULL)
        error->message = rb_intern_printf("%s: %s", trial->doing, error->message);
    set_verdict(trial, check, RB_CHECK_FAIL, NULL);
    trial->failed |= rb_check_bit(check);
    trial->watched &= ~rb_check_bit(check);

    const bool dumped = trial->dump_folder == NULL || trial->loaded == NULL ||
                        trial->finding_count > 1 || rb_dump(trial, error);
    /* Neither the worker's heap nor the arena can be trusted now. */
    rb_session_end(trial->session);
    rb_arena_reset(trial->checker->arena);
    return dumped;
}

static void record_pass(struct rb_trial *trial, enum rb_check_id check, bool applied) {
    const struct rb_judgement *judgement = &trial->judgement;
    if (!applied)
        set_verdict(trial, check, RB_CHECK_NOT_APPLICABLE, NULL);
    else if (check == RB_VALUES && MOSTLY_JUDGED * judgement->ill_conditioned > judgement->parts)
        set_verdict(trial, check, RB_CHECK_VACUOUS,
                    "the data is ill-conditioned: fp32 rounding alone changes the answer by over "
                    "1%, so no kernel can be judged on it");
    else if (judgement->parts > 0 && judgement->vacuous == judgement->parts)
        set_verdict(trial, check, RB_CHECK_VACUOUS,
                    "the comparison could not fail: every expected value is zero or saturated");
    else if (check == RB_VALUES && judgement->rounding_limited > 0)
        set_verdict(trial, check, RB_CHECK_PASS,
                    "part of the data is ill-conditioned, and was judged by what fp32 rounding "
                    "alone does to it");
    else if (check == RB_VALUES && judgement->vacuous > 0)
        set_verdict(trial, check, RB_CHECK_PASS,
                    "some tensors could not fail: they are all zero or saturated");
    else
        set_verdict(trial, check, RB_CHECK_PASS, NULL);
}

/* A failure that belongs to a watching check leaves this one undecided, so it runs again, with that
 * watch off. */
static bool run_check(struct rb_trial *trial, enum rb_check_id check) {
    while (!(trial->failed & rb_check_bit(check))) {
        const size_t calls_before = trial->calls;
        trial->judgement = (struct rb_judgement){0};
        trial->doing = NULL;
        trial->loaded = NULL;
        rb_trial_use_threads(trial, trial->threads);
        const bool passed = rb_checks[check].run(trial) && rb_trial_close(trial, NULL);
        if (check == RB_VALUES)
            trial->values = trial->judgement;
        if (passed) {
            const bool watched = (trial->watched & rb_check_bit(check)) != 0;
            record_pass(trial, check, trial->calls > (watched ? 0 : calls_before));
            return true;
        }
        if (trial->failure.cause == RB_CAUSE_DECLINED || trial->failure.cause == RB_CAUSE_HARNESS) {
            if (!rb_session_close(trial->session, &(struct rb_holdings){0}))
                rb_session_end(trial->session);
            return false;
        }
        if (!record_finding(trial, check))
            return false;
    }
    return true;
}

static const char *reason_to_leave_out(const struct rb_trial *trial, enum rb_check_id check) {
    const struct rb_problem *p = &trial->c.problem;
    const double call_cost = rb_most_flops(p) + FLOPS_PER_BYTE * (double)rb_tensor_bytes(p);
    if (trial->failed & rb_check_bit(RB_VALUES))
        return "values failed first";
    if (trial->finding_count > 0 &&
        trial->findings[trial->finding_count - 1].failure.cause == RB_CAUSE_HANG)
        return "an earlier check hung";
    if (trial->insist || rb_checks[check].cost * call_cost <= CHECK_FLOPS)
        return NULL;
    return "too costly at this size; --checks all runs it";
}

bool rb_trial_run(struct rb_trial *trial) {
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (rb_checks[check].watches != RB_CAUSE_NONE)
            trial->watched |= trial->checks & rb_check_bit(check);

    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        if (!(trial->checks & ~trial->failed & rb_check_bit(check)))
            continue;
        const char *reason = reason_to_leave_out(trial, check);
        if (check == RB_MEMORY && !trial->plugin->reports_memory)
            set_verdict(trial, check, RB_CHECK_NOT_APPLICABLE, "the plugin has no report hook");
        else if (rb_checks[check].applies != NULL && !rb_checks[check].applies(&trial->c.problem))
            set_verdict(trial, check, RB_CHECK_NOT_APPLICABLE, NULL);
        else if (reason != NULL)
            set_verdict(trial, check, RB_CHECK_LEFT_OUT, reason);
        else if (!run_check(trial, check))
            return false;
    }
    return true;
}
