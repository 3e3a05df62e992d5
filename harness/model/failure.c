/* Sets a failure's cause and message, and maps a cause to a result's status. */
#include "model/failure.h"

bool rb_fail(struct rb_failure *failure, enum rb_cause cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *failure = (struct rb_failure){cause, {.message = rb_intern_vprintf(format, arguments)}};
    va_end(arguments);
    return false;
}

enum rb_outcome rb_failure_outcome(const struct rb_failure *failure) {
    switch (failure->cause) {
    case RB_CAUSE_CRASH:
        return RB_CRASH;
    case RB_CAUSE_HANG:
        return RB_TIMEOUT;
    case RB_CAUSE_DECLINED:
        return RB_UNSUPPORTED;
    default:
        return RB_FAIL;
    }
}
