#include "run/trouble.h"

bool rb_blame(struct rb_trouble *trouble, enum rb_cause cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *trouble = (struct rb_trouble){cause, {.message = rb_intern_vprintf(format, arguments)}};
    va_end(arguments);
    return false;
}

enum rb_outcome rb_trouble_outcome(const struct rb_trouble *trouble) {
    switch (trouble->cause) {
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
