/* The table of named checks. */
#ifndef RB_CHECK_CHECKS_H
#define RB_CHECK_CHECKS_H

#include "check/settings.h"
#include "model/failure.h"

struct rb_trial;

struct rb_named_check {
    const char *name, *help;
    /* False when it has failed. If it makes no call, it did not apply. */
    bool (*run)(struct rb_trial *trial);
    unsigned calls;        /* About how many calls of the case it makes in full. */
    double own_size_flops; /* Up to this, its brief form runs on the case, not on a shorter one. */
    bool of_training;      /* It applies to nothing else. */
    enum rb_cause watches; /* Found in any check's calls, this is held against this check. */
    /* Whether the case is one that is there for this check, and so never waits its turn. */
    bool (*is_meant)(const struct rb_trial *trial);
    /* NULL: to every trial. It may leave a note that says why not. */
    bool (*applies)(const struct rb_trial *trial, const char **note);
};

extern const struct rb_named_check rb_checks[RB_CHECK_COUNT];

/* "values,bounds" or "all". */
bool rb_check_set_parse(const char *text, rb_check_set *checks, GError **error);

/* A line for each check. Free it. */
char *rb_checks_help(void);

#endif
