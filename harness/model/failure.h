/* Why a step with a plugin did not succeed. */
#ifndef RB_MODEL_FAILURE_H
#define RB_MODEL_FAILURE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

enum rb_outcome { RB_PASS, RB_FAIL, RB_CRASH, RB_TIMEOUT, RB_UNSUPPORTED, RB_SKIPPED };

struct rb_error_record {
    const char *check;
    const char *message;   /* It can be understood without the other fields. */
    const char *backtrace; /* Of a crash: a frame on each line. */
    const char *tensor;    /* NULL unless an element was wrong; then the figures below hold. */
    int64_t layer, direction, step, row, unit; /* Negative where the tensor has no such axis. */
    double expected, actual, limit;            /* `actual` may be NaN or infinite. */
    const char *reproduce;                     /* A shell command. */
    const char *smallest;                      /* The same for the smallest failing case found. */
    const char *dump;                          /* A tensor file's path. */
};

enum rb_cause {
    RB_CAUSE_NONE,
    RB_CAUSE_WRONG, /* A wrong value, a failed hook, or anything else that has no name below. */
    RB_CAUSE_UNWRITTEN,
    RB_CAUSE_WROTE_INPUT,
    RB_CAUSE_OUT_OF_BOUNDS,
    RB_CAUSE_FP_MODE,
    RB_CAUSE_ABI,
    RB_CAUSE_UNDECLARED_MEMORY,
    RB_CAUSE_CRASH,
    RB_CAUSE_HANG,
    RB_CAUSE_DECLINED,
    RB_CAUSE_NOT_A_PLUGIN,
    RB_CAUSE_HARNESS, /* Not the plugin's doing. */
};

struct rb_failure {
    enum rb_cause cause;
    struct rb_error_record error; /* Its message and, for a wrong value, the element. */
};

/* Sets the failure, and always returns false. */
bool rb_fail(struct rb_failure *failure, enum rb_cause cause, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

enum rb_outcome rb_failure_outcome(const struct rb_failure *failure);

#endif
