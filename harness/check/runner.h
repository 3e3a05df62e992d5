/* Runs a trial's checks: those of the case on the case, and those of the kernel on its forms. */
#ifndef RB_CHECK_RUNNER_H
#define RB_CHECK_RUNNER_H

#include "check/trial.h"

struct rb_finding {
    enum rb_check_id check;  /* The one that failed, */
    enum rb_check_id during; /* the one whose calls showed it, */
    struct rb_case c;        /* and the form of the case that this ran on. */
    struct rb_failure failure;
};

/* Starts as zeros. */
struct rb_verdicts {
    struct rb_check_record of[RB_CHECK_COUNT];  /* Without a name if it was not asked for. */
    struct rb_finding findings[RB_CHECK_COUNT]; /* In the order found. */
    size_t finding_count;
    struct rb_judgement values;
};

/* False if the case was declined or the harness failed: see the trial's failure. */
bool rb_run_checks(struct rb_trial *trial, struct rb_verdicts *verdicts);

#endif
