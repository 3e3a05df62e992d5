/* What the process holds. */
#ifndef RB_WORKER_USAGE_H
#define RB_WORKER_USAGE_H

#include "wire/protocol.h"

/* Later figures are beyond what it holds now. */
void rb_usage_begin(void);
struct rb_usage rb_usage_now(bool with_resident_bytes);

#endif
