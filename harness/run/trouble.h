/* Why a step with a plugin did not succeed. */
#ifndef RB_RUN_TROUBLE_H
#define RB_RUN_TROUBLE_H

#include "base/intern.h"
#include "store/records.h"

enum rb_cause {
    RB_CAUSE_NONE,
    RB_CAUSE_WRONG, /* A wrong value, a failed hook, or anything else that has no name below. */
    RB_CAUSE_UNWRITTEN,
    RB_CAUSE_WROTE_INPUT,
    RB_CAUSE_OUT_OF_BOUNDS,
    RB_CAUSE_FP_MODE,
    RB_CAUSE_UNDECLARED_MEMORY,
    RB_CAUSE_CRASH,
    RB_CAUSE_HANG,
    RB_CAUSE_DECLINED,
    RB_CAUSE_NOT_A_PLUGIN,
    RB_CAUSE_HARNESS, /* Not the plugin's doing. */
};

struct rb_trouble {
    enum rb_cause cause;
    struct rb_error_record error; /* Its message and, for a wrong value, the element. */
};

/* Always false. */
bool rb_blame(struct rb_trouble *trouble, enum rb_cause cause, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

enum rb_outcome rb_trouble_outcome(const struct rb_trouble *trouble);

#endif
