/* The backtrace of a worker's crash, as text. */
#ifndef RB_HOST_BACKTRACE_H
#define RB_HOST_BACKTRACE_H

#include "wire/protocol.h"

/* A line for each frame, with the function, file and line that addr2line finds for it. Interned;
 * NULL without frames. */
const char *rb_backtrace_text(const struct rb_crash *crash);

#endif
