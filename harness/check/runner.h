/* Runs a trial's checks: those of the case on the case, and those of the kernel on its forms. */
#ifndef RB_CHECK_RUNNER_H
#define RB_CHECK_RUNNER_H

#include "check/trial.h"

struct rb_finding {
    enum rb_check_id check;  /* The check that failed. */
    enum rb_check_id during; /* The check whose calls showed the failure. */
    struct rb_case c;        /* The form of the case that those ran on. */
    struct rb_failure failure;
};

/* What the checks of one trial found. Initialise it with zeros. */
struct rb_verdicts {
    /* A check that was not asked for has no name here. */
    struct rb_check_record of[RB_CHECK_COUNT];
    struct rb_finding findings[RB_CHECK_COUNT]; /* In the order found. */
    size_t finding_count;
    struct rb_judgement values;
};

/* False if the case was declined or the harness failed: see the trial's failure. */
bool rb_run_checks(struct rb_trial *trial, struct rb_verdicts *verdicts);

#endif
