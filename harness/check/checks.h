/* The named checks. */
#ifndef RB_CHECK_CHECKS_H
#define RB_CHECK_CHECKS_H

#include "check/trial.h"

/* Checks spend this much on extras that only small cases can afford. */
#define RB_SPARE_FLOPS 2e7

struct rb_named_check {
    const char *name, *help;
    /* False when it has failed. If it makes no call, it did not apply. */
    bool (*run)(struct rb_trial *trial);
    unsigned cost;         /* In calls of the case. */
    enum rb_cause watches; /* Found in any check's calls, this is held against this check. */
    bool (*applies)(const struct rb_problem *problem); /* NULL: to every case. */
};

extern const struct rb_named_check rb_checks[RB_CHECK_COUNT];

bool rb_check_chunks(struct rb_trial *trial);
bool rb_check_leaks(struct rb_trial *trial);
bool rb_check_memory(struct rb_trial *trial);

#endif
